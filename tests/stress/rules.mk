# SPDX-License-Identifier: GPL-2.0-or-later
$(OUT)/tests/guest/test_stress: $(call objects_of,$(wildcard tests/stress/*.c))
$(OUT)/obj/tests/stress/readers.o: $(call skeletons_of,read_event.bpf.c)

# Only tests/stress/run needs these, so they are not among the `programs`.
LIMITS_PROGRAMS := $(call tools_of,$(wildcard tests/stress/limits/*.c))

$(LIMITS_PROGRAMS): $(OUT)/tests/bin/%: $(OUT)/obj/tests/stress/limits/%.o $(SUBJECT_OBJECTS) \
		$(TEST_ARCHIVES)
	$(call quiet,LD) $(link) $(test_ldlibs)

.PHONY: limits-programs
limits-programs: programs $(LIMITS_PROGRAMS)
