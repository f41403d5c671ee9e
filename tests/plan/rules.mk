# SPDX-License-Identifier: GPL-2.0-or-later
# The library that applies plans to its own process, and the program that it is tried on.
PATCHER_SOURCES := tests/plan/patcher.c tests/plan/probes.c $(wildcard userspace/plan/*.c userspace/symbols/*.c)
PATCHER_OBJECTS := $(PATCHER_SOURCES:%.c=$(OUT)/obj/pic/%.o)

$(OUT)/obj/pic/tests/plan/probes.o: PATCHER_CFLAGS := -mgeneral-regs-only -ftls-model=initial-exec
$(PATCHER_OBJECTS): $(OUT)/obj/pic/%.o: %.c $(COMPILE_RECORD)
	$(call quiet,CC) $(CC) $(call cflags_of,$<) -fPIC -fvisibility=hidden $(PATCHER_CFLAGS) \
		$(DEPEND_FLAGS) -c -o $@ $<

$(OUT)/tests/bin/patcher.so: $(PATCHER_OBJECTS) $(OUT)/lib/libxpmu.a
	$(call quiet,LD) $(link) -shared -Wl,-z,now,--exclude-libs,ALL $(CLI_LDLIBS)

$(OUT)/tests/bin/plan_cases: $(call objects_of,tests/plan/cases.c) $(wildcard tests/plan/*.S)
	$(call quiet,LD) $(link) tests/plan/cases.S

programs: $(OUT)/tests/bin/patcher.so $(OUT)/tests/bin/plan_cases
