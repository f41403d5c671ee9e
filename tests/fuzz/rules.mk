# SPDX-License-Identifier: GPL-2.0-or-later
# For tests/fuzz/run, which builds it: all of xpmu, sanitised. -O0 keeps the build quick.
FUZZ_FLAGS := -w -O0 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all
# That check counts the end of an empty array, NULL + 0, as a fault. ASan still sees every access.
FUZZ_FLAGS += -fno-sanitize=pointer-overflow
FUZZ_SOURCES := $(filter-out userspace/cli/main.c,$(LIB_SOURCES) $(CLI_SOURCES) $(SUBJECT_SOURCES)) \
	$(wildcard tests/fuzz/*.c) tests/support/fake_gpu.c userspace/vulkan/injected/spirv.c \
	tests/fuzz/kernel/api.c driver/providers/mmio_parse.c
FUZZ_OBJECTS := $(FUZZ_SOURCES:%.c=$(OUT)/obj/fuzz/%.o)
FUZZ_SHADER := $(addprefix $(OUT)/,obj/fuzz/userspace/vulkan/injected/spirv.o \
	obj/fuzz/tests/fuzz/shader.o obj/tests/fuzz/shader.o tidy/tests/fuzz/shader.c.ok)

$(FUZZ_SHADER): private BASE_CFLAGS += $(VULKAN_CFLAGS)
$(FUZZ_SHADER): $(VULKAN_GENERATED)/registry.h

# These find stand-ins for the kernel's headers.
FUZZ_KERNEL := tests/fuzz/device_tree tests/fuzz/kernel/api driver/providers/mmio_parse
$(foreach form,obj/fuzz/%.o obj/%.o tidy/%.c.ok,$(FUZZ_KERNEL:%=$(OUT)/$(form))): \
	private BASE_CFLAGS += -Itests/fuzz/kernel

$(FUZZ_OBJECTS): $(OUT)/obj/fuzz/%.o: %.c $(COMPILE_RECORD) \
		| $(call skeletons_of,$(wildcard userspace/*/*.bpf.c))
	$(call quiet,FUZZ) $(CLANG) $(call cflags_of,$<) $(FUZZ_FLAGS) $(DEPEND_FLAGS) -c -o $@ $<

FUZZ_PLANNER := $(filter $(OUT)/obj/fuzz/userspace/plan/%,$(FUZZ_OBJECTS))
$(FUZZ_PLANNER:.o=.arm64.o): $(OUT)/obj/fuzz/%.arm64.o: %.c $(COMPILE_RECORD)
	$(call quiet,FUZZ) $(CLANG) $(call cflags_of,$<) $(FUZZ_FLAGS) -DPLAN_ARM64 $(DEPEND_FLAGS) -c -o $@ $<

$(OUT)/tests/fuzz/fuzz: $(FUZZ_PLANNER)
$(OUT)/tests/fuzz/fuzz_arm64: $(FUZZ_PLANNER:.o=.arm64.o)
$(OUT)/tests/fuzz/fuzz $(OUT)/tests/fuzz/fuzz_arm64: $(filter-out $(FUZZ_PLANNER),$(FUZZ_OBJECTS)) \
		$(call assets_of,$(LIB_ASSETS) $(CLI_ASSETS))
	$(call quiet,LD) $(CLANG) -fsanitize=fuzzer,address,undefined -o $@ $^ $(CLI_LDLIBS) \
		$(call pkg_libs,check) -Wl,--wrap=crc32_z,--wrap=capture_matrix_unpack,--wrap=proc_open \
		-Wl,--wrap=xpmu_gpu_for_each,--wrap=xpmu_mali_ioctl,--wrap=xpmu_mali_map \
		-Wl,--wrap=probes_open,--wrap=probes_attach,--wrap=probes_detach \
		-Wl,--wrap=probes_retire,--wrap=connect,--wrap=fopen
