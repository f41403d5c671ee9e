# SPDX-License-Identifier: GPL-2.0-or-later
test_perf_events_PKGS += libbpf
