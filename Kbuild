# SPDX-License-Identifier: GPL-2.0-only
# XPMU_TESTS=y adds the simulator and the test modules.

xpmu-objects = $(patsubst $(src)/%.c,%.o,$(sort $(filter-out %.mod.c,$(wildcard $(src)/$1))))

obj-m := xpmu.o
xpmu-y := $(call xpmu-objects,driver/*.c) $(call xpmu-objects,driver/model/*.c)
xpmu-y += driver/providers/cpu.o
ifneq ($(and $(CONFIG_DRM),$(CONFIG_TRACEPOINTS)),)
xpmu-y += $(call xpmu-objects,driver/providers/drm*.c)
endif

# Tests compile these without a device tree too, to cover every kernel's API.
ifneq ($(filter y,$(CONFIG_OF) $(XPMU_TESTS)),)
obj-m += xpmu_gx.o xpmu_mmio.o
xpmu_gx-y := $(call xpmu-objects,driver/providers/gx*.c)
xpmu_mmio-y := $(call xpmu-objects,driver/providers/mmio*.c)
endif

ifeq ($(XPMU_TESTS),y)
obj-m += xpmu_example.o
xpmu_example-y := examples/kernel/provider.o
obj-m += xpmu_sim.o $(call xpmu-objects,tests/modules/*.c)
xpmu_sim-y := $(call xpmu-objects,driver/providers/sim*.c)
ifdef CONFIG_KUNIT
obj-m += xpmu_kunit.o
xpmu_kunit-y := $(call xpmu-objects,tests/kunit/*.c)
endif
endif

ccflags-y := -I$(src) -I$(obj)

# driver/compat.h learns what this kernel has by compiling each file of driver/probes.
quiet_cmd_xpmu_probe = PROBE   $@
      cmd_xpmu_probe = $(CONFIG_SHELL) $(src)/driver/probes/run $(CC) $(NOSTDINC_FLAGS) \
	$(LINUXINCLUDE) $(KBUILD_CPPFLAGS) $(KBUILD_CFLAGS) $(KBUILD_CFLAGS_MODULE) >$@

$(obj)/xpmu_probes.h: $(wildcard $(src)/driver/probes/*) $(objtree)/Module.symvers FORCE
	$(call if_changed,xpmu_probe)

targets += xpmu_probes.h
xpmu-all-objects := $(foreach module,$(obj-m),$(or $($(module:.o=-y)),$(module)))
$(addprefix $(obj)/,$(xpmu-all-objects)): $(obj)/xpmu_probes.h
