# SPDX-License-Identifier: GPL-2.0-or-later
# Programs whose calls are known. Their code matters to the tests, so they take none of CFLAGS.

CALLS_FLAGS := -D_GNU_SOURCE -O2 -g -Wall -Wextra $(if $(WERROR),-Werror) -pthread \
	$(if $(SYSROOT),-mbranch-protection=standard,-fcf-protection=full)
CALLS_PROGRAMS := calls $(if $(SYSROOT),,unwind unwind_own_libgcc unwind_static panic)

$(OUT)/tests/bin/calls: $(wildcard tests/calls/*.[chS]) tests/calls/function.inc
	$(call quiet,CC) $(CC) $(CALLS_FLAGS) -o $@ $(filter %.c %.S,$^)

$(OUT)/obj/tests/calls/unwind.o: tests/calls/unwind.cc tests/calls/calls.h
	$(call quiet,CXX) $(CXX) $(CALLS_FLAGS) -fnon-call-exceptions -c -o $@ $<

$(OUT)/tests/bin/unwind_own_libgcc: UNWIND_FLAGS := -static-libgcc -static-libstdc++
$(OUT)/tests/bin/unwind_static: UNWIND_FLAGS := -static -s
$(addprefix $(OUT)/tests/bin/,$(filter unwind%,$(CALLS_PROGRAMS))): $(OUT)/obj/tests/calls/unwind.o
	$(call quiet,LD) $(CXX) -pthread $(UNWIND_FLAGS) -o $@ $<

$(OUT)/tests/bin/panic: tests/calls/panic.rs
	$(call quiet,RUSTC) MAKEFLAGS= rustc -O -o $@ $<

programs: $(addprefix $(OUT)/tests/bin/,$(CALLS_PROGRAMS))
