# SPDX-License-Identifier: GPL-2.0-or-later
ifndef SYSROOT
$(OUT)/tests/bin/frames_model: $(SUBJECT_OBJECTS) $(OUT)/lib/libxpmu.a \
		$(call objects_of,$(wildcard tests/frames/*.c) userspace/frames/injected/client.c)
	$(call quiet,LD) $(link) $(CLI_LDLIBS)

programs: $(OUT)/tests/bin/frames_model
endif
