/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Why a function is skipped. docs/hooks.md explains each. */
#ifndef XPMU_PLAN_REASONS_H
#define XPMU_PLAN_REASONS_H

#define SKIP_FRAGMENT "part of another function"
#define SKIP_NOT_CALLED "not entered by a call"
#define SKIP_SWITCHES "switches stacks or returns twice"
#define SKIP_UNDECODED "has bytes that are not instructions"
#define SKIP_DATA "has data among its instructions"
#define SKIP_OVERLAP "a branch lands inside an instruction"
#define SKIP_COMPUTED "has jump targets that cannot be found"
#define SKIP_INNER_CALL "calls into its own body"
#define SKIP_SHARED_END "ends in another function's code"
#define SKIP_RELOCATED "the module has text relocations"
#define SKIP_PADS "the module's exception tables cannot be read"
#define SKIP_FIXED "starts with an instruction that cannot move"
#define SKIP_ENTRY "no room for a jump at its entry"
#define SKIP_EXIT "no room for a jump at an exit"

#endif
