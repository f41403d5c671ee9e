# SPDX-License-Identifier: GPL-2.0-or-later
CLI_ASSETS += metric_catalogs
metric_catalogs_FILES := \
	$(addprefix userspace/catalogs/metrics/,gpu.yaml mali.yaml mali-names.yaml gx.yaml cpu.yaml)
