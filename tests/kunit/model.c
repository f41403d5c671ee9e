// SPDX-License-Identifier: GPL-2.0-only
/* The code under test that xpmu.ko does not export: the suites get a copy of their own. */
#include <linux/module.h>

#include "driver/model/policy.c"
#include "driver/model/total.c"
#include "driver/mux.c"

MODULE_DESCRIPTION("KUnit tests of xpmu's arithmetic");
MODULE_LICENSE("GPL");
