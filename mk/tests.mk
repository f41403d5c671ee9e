# SPDX-License-Identifier: GPL-2.0-or-later
# Test programs and their tools, and what each guest needs built.

SUPPORT_SOURCES := $(wildcard tests/support/*.c)
CHECK_SOURCES := $(wildcard tests/guest/test_*.c $(if $(SYSROOT),,tests/unit/test_*.c))
BPF_SOURCES := $(wildcard tests/tools/*.bpf.c tests/bench/*.bpf.c)
TOOL32_SOURCES := $(wildcard tests/tools/*32.c)
TOOL_SOURCES := $(filter-out $(BPF_SOURCES) $(TOOL32_SOURCES), \
	$(wildcard tests/tools/*.c tests/bench/*.c)) examples/gx_owner.c
TEST_SOURCES := $(SUPPORT_SOURCES) $(CHECK_SOURCES) $(TOOL_SOURCES)

tools_of = $(addprefix $(OUT)/tests/bin/,$(call name_of,$1))
CHECK_PROGRAMS := $(CHECK_SOURCES:%.c=$(OUT)/%)
TOOLS := $(call tools_of,$(TOOL_SOURCES))
TOOLS32 := $(if $(SYSROOT),,$(call tools_of,$(TOOL32_SOURCES)))
SKELETONS := $(call skeletons_of,$(BPF_SOURCES))

# Expanded only when used, so that plain `make` does not need the tests' libraries.
TEST_CFLAGS = $(SKELETON_CFLAGS) $(call pkg_cflags,check $(TEST_PKGS))
test_ldlibs = $(call pkg_libs,$($(@F)_PKGS) check $(TEST_PKGS)) $($(@F)_LIBS) $(TEST_LIBS) \
	$(CLI_LDLIBS)

# An archive, so that a tool takes the helpers it uses and keeps its own main().
$(OUT)/tests/libsupport.a: $(call objects_of,$(SUPPORT_SOURCES)) $(LINK_RECORD)
	$(call quiet,AR) rm -f $@ && $(AR) qcs $@ $(filter %.o,$^)

TEST_ARCHIVES := $(OUT)/tests/libsupport.a $(OUT)/lib/libxpmu.a

$(CHECK_PROGRAMS): $(OUT)/%: $(OUT)/obj/%.o $(SUBJECT_OBJECTS) $(TEST_ARCHIVES)
	$(call quiet,LD) $(link) $(test_ldlibs)

$(OUT)/tests/unit/test_example_provider: $(call objects_of,examples/user_provider.c)

$(foreach source,$(TOOL_SOURCES),$(eval $(call tools_of,$(source)): $(call objects_of,$(source))))
$(TOOLS): $(TEST_ARCHIVES)
	$(call quiet,LD) $(link) $(test_ldlibs)

$(call tools_of,bench_metrics): $(SUBJECT_OBJECTS)

# Each folder of tests/models/ is a shared library that stands in for a driver.
MODELS := $(patsubst tests/models/%/,$(OUT)/tests/bin/%-model.so,$(wildcard tests/models/*/))
model_objects = $(call objects_of,$(wildcard tests/models/$(1:$(OUT)/tests/bin/%-model.so=%)/*.c))

$(foreach model,$(MODELS),$(eval $(model): $(call model_objects,$(model))))
$(MODELS):
	$(call quiet,LD) $(link) -shared

$(TOOLS32): $(OUT)/tests/bin/%: tests/tools/%.c $(COMPILE_RECORD) $(FRAGMENTS)
	$(call quiet,CC32) $(CC) -m32 -static $(call cflags_of,$<) $(MULTIARCH_INCLUDE) \
		$(DEPEND_FLAGS) -MF $(OUT)/obj/$*.d -o $@ $< $($*_LIBS)

$(call objects_of,$(CHECK_SOURCES) $(TOOL_SOURCES)): $(SKELETONS)

.PHONY: programs programs-arm64 guest-6.1 guest-6.12 guest-debug

programs: userspace $(CHECK_PROGRAMS) $(TOOLS) $(TOOLS32) $(MODELS)

programs-arm64:
	+@sysroot=$$(tests/vm/cache sysroot) && $(MAKE) SYSROOT="$$sysroot" WERROR=1 programs

guest-6.1: programs module-6.1
guest-6.12: programs module-6.12
guest-debug: programs-arm64 module-debug

# clang-tidy, with the flags that the file is compiled with. The object knows the file's headers.
$(OUT)/tidy/%.c.ok: $(OUT)/obj/%.o .clang-tidy
	@mkdir -p $(@D)
	@clang-tidy --quiet $*.c -- $(call cflags_of,$*.c) -fno-caret-diagnostics && touch $@
