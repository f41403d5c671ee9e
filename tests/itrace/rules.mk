# SPDX-License-Identifier: GPL-2.0-or-later
# A program whose instructions are known. Its code matters to the tests, so it takes none of CFLAGS.

$(OUT)/tests/bin/stepped: tests/itrace/stepped.c tests/itrace/known.S tests/calls/function.inc
	$(call quiet,CC) $(CC) $(CALLS_FLAGS) -fno-tree-vectorize -o $@ $(filter %.c %.S,$^)

$(OUT)/tests/bin/touched: $(call objects_of,tests/itrace/touched.c userspace/itrace/x86-64.c \
		userspace/itrace/arm64.c)
	$(call quiet,LD) $(link) $(CLI_LDLIBS)

programs: $(OUT)/tests/bin/stepped $(OUT)/tests/bin/touched
