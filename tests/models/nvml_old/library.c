// SPDX-License-Identifier: GPL-2.0-or-later
#define OLD_DRIVER
#include "tests/models/nvml/library.c" // NOLINT(bugprone-suspicious-include)
