# SPDX-License-Identifier: GPL-2.0-or-later
$(OUT)/tests/guest/test_stress: $(call objects_of,$(wildcard tests/stress/*.c))
