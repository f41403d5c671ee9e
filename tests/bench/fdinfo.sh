#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The CPU time of an fdinfo refresh among 2,000 processes, beside a full scan of /proc.
exec bench_fdinfo
