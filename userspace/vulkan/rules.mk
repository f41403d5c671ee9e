# SPDX-License-Identifier: GPL-2.0-or-later
# The Vulkan layer and its manifest: for this machine and, on x86-64, also for 32-bit programs.
ifndef SYSROOT
VULKAN_PREFIX ?= /usr
VULKAN_GENERATED := $(OUT)/vulkan
VULKAN_SOURCES := $(wildcard userspace/vulkan/injected/*.c) userspace/frames/injected/client.c \
	userspace/lib/marks.c userspace/lib/marks_meter.c
VULKAN_OBJECTS := $(call objects_of,$(VULKAN_SOURCES)) $(OUT)/obj/vulkan/registry.o
VULKAN_OBJECTS32 := $(VULKAN_OBJECTS:$(OUT)/obj/%=$(OUT)/obj/vulkan32/%)
# Commands and Vulkan's chained structures are read through the types of their heads.
VULKAN_CFLAGS := -fPIC -fvisibility=hidden -fno-strict-aliasing -isystem $(VULKAN_GENERATED) \
	-I$(VULKAN_PREFIX)/include
VULKAN_LDFLAGS := -shared -Wl,-z,defs,-z,nodelete,--version-script=userspace/vulkan/injected/layer.map
VULKAN_BITS := 64 $(if $(filter x86_64-%,$(shell $(CC) -dumpmachine)),32)

$(VULKAN_GENERATED)/registry.h $(VULKAN_GENERATED)/registry.c &: userspace/vulkan/registry.awk \
		$(VULKAN_PREFIX)/include/vulkan/vulkan_core.h \
		$(VULKAN_PREFIX)/share/vulkan/registry/vk.xml
	$(call quiet,GEN) awk -v header=$(@D)/registry.h -v source=$(@D)/registry.c -f $^

$(OUT)/obj/userspace/vulkan/injected/%.o $(OUT)/tidy/userspace/vulkan/injected/%.ok: \
	private BASE_CFLAGS += $(VULKAN_CFLAGS)
$(filter $(OUT)/obj/userspace/vulkan/%,$(VULKAN_OBJECTS)) $(VULKAN_OBJECTS32): \
	$(VULKAN_GENERATED)/registry.h

vulkan_compile = $(CC) $1 $(call cflags_of,$<) $(VULKAN_CFLAGS) $(DEPEND_FLAGS) -c -o $@ $<

$(OUT)/obj/vulkan/registry.o: $(VULKAN_GENERATED)/registry.c $(COMPILE_RECORD)
	$(call quiet,CC) $(call vulkan_compile)

$(OUT)/obj/vulkan32/vulkan/registry.o: $(VULKAN_GENERATED)/registry.c $(COMPILE_RECORD)
	$(call quiet,CC32) $(call vulkan_compile,-m32 $(MULTIARCH_INCLUDE))

$(OUT)/obj/vulkan32/userspace/%.o: userspace/%.c $(COMPILE_RECORD)
	$(call quiet,CC32) $(call vulkan_compile,-m32 $(MULTIARCH_INCLUDE))

$(OUT)/lib/xpmu/libxpmu-vulkan-64.so: $(VULKAN_OBJECTS) userspace/vulkan/injected/layer.map
	$(call quiet,LD) $(link) $(VULKAN_LDFLAGS)

$(OUT)/lib/xpmu/libxpmu-vulkan-32.so: $(VULKAN_OBJECTS32) userspace/vulkan/injected/layer.map
	$(call quiet,LD32) $(link) -m32 $(VULKAN_LDFLAGS)

$(OUT)/lib/xpmu/vulkan/xpmu-%.json: userspace/vulkan/layer.json
	$(call quiet,GEN) sed 's/@BITS@/$*/' $< >$@

userspace: $(VULKAN_BITS:%=$(OUT)/lib/xpmu/libxpmu-vulkan-%.so) \
	$(VULKAN_BITS:%=$(OUT)/lib/xpmu/vulkan/xpmu-%.json)
endif
