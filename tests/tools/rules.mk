# SPDX-License-Identifier: GPL-2.0-or-later
$(OUT)/tests/bin/make_profile: $(SUBJECT_OBJECTS)
