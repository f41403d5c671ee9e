# SPDX-License-Identifier: GPL-2.0-or-later
$(OUT)/tests/bin/nvml_old-model.so $(OUT)/tests/bin/nvml-model.so: \
	override LDFLAGS += -Wl,-soname,libnvidia-ml.so.1
