#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The time to compile and to evaluate the shipped Mali metrics.
exec bench_metrics
