# SPDX-License-Identifier: GPL-2.0-or-later
# Programs that do what a tracer finds hard. They are built as those of tests/calls are.

SUBJECT_PROGRAMS := $(addprefix $(OUT)/tests/bin/,subject subject_static subject_static_pie)
SUBJECT_PLUGINS := $(addprefix $(OUT)/tests/bin/,plugin_a.so plugin_b.so)
SUBJECT_PIE_OBJECTS := $(addprefix $(OUT)/obj/tests/subject/,main.pie.o busy.pie.o)

$(SUBJECT_PIE_OBJECTS): $(OUT)/obj/%.pie.o: %.c tests/subject/subject.h
	$(call quiet,CC) $(CC) $(CALLS_FLAGS) -fPIE -c -o $@ $<

# The linker's warning about dlopen() in a static program is left out, since that is being tried.
$(OUT)/tests/bin/subject_static: SUBJECT_FLAGS := -static -no-pie
$(OUT)/tests/bin/subject_static_pie: SUBJECT_FLAGS := -static-pie
$(SUBJECT_PROGRAMS): $(SUBJECT_PIE_OBJECTS)
	$(call quiet,LD) said=$$($(CC) -pthread $(SUBJECT_FLAGS) -o $@ $^ 2>&1) || \
		{ echo "$$said" >&2; false; }

$(SUBJECT_PLUGINS): $(OUT)/tests/bin/plugin_%.so: tests/subject/plugin.c
	$(call quiet,CC) $(CC) $(CALLS_FLAGS) -shared -fPIC -Dplugin_work=work_$* -o $@ $<

programs: $(SUBJECT_PROGRAMS) $(SUBJECT_PLUGINS)
