/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Gives a trace its instructions and functions, by where they are in the process. */
#ifndef XPMU_ITRACE_PLACES_H
#define XPMU_ITRACE_PLACES_H

#include "cpu.h"
#include "userspace/symbols/symbols.h"

struct places;

/* The root of @options is set here. Its paths must last as long. */
int places_create(pid_t tid, const struct symbols_options *options, struct itrace *trace,
		  struct places **created);
void places_free(struct places *places);

/* The process may have changed its mappings. */
void places_forget_maps(struct places *places);

/* Appends to the trace's instructions. @may_change says whether the program can write there. */
int places_add(struct places *places, __u64 address, const struct cpu_instruction *instruction,
	       bool *may_change);

/* Where the mapping that holds @address ends, or 0. */
__u64 places_mapping_end(struct places *places, __u64 address);

/* Whether a jump goes into the middle of another function. */
bool places_jumps_within_other(struct places *places, __u64 from, __u64 to);

/* Fills in the sources, which can take long. The process is no longer needed. */
void places_add_lines(struct places *places);

#endif
