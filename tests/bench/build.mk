# SPDX-License-Identifier: GPL-2.0-or-later
bench_reads_PKGS += papi
