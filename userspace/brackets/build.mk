# SPDX-License-Identifier: GPL-2.0-or-later
CLI_PKGS += libbpf
probes_CFLAGS = $(SKELETON_CFLAGS)
