# SPDX-License-Identifier: GPL-2.0-or-later
$(OUT)/tests/bin/make_capture: $(OUT)/assets/metric_catalogs.o \
	$(patsubst %.c,$(OUT)/obj/%.o,$(wildcard userspace/capture/*.c userspace/metrics/*.c))
