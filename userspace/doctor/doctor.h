/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The checks of `xpmu doctor`. They change nothing. */
#ifndef XPMU_DOCTOR_H
#define XPMU_DOCTOR_H

#include <stdbool.h>
#include <xpmu.h>

enum doctor_level {
	DOCTOR_OK,
	DOCTOR_NOTE,
	DOCTOR_PROBLEM,
};

/* Each is the command's exit status. 2 is a usage error. */
enum doctor_verdict {
	DOCTOR_ALL_WORKS = 0,
	DOCTOR_SOME_MISSING = 1,
	DOCTOR_NOTHING_COUNTS = 3,
};

/**
 * struct doctor - zero it, and set the first two
 * @report: is given each finding: what was checked, and the cause followed by the fix.
 * @argument: for @report.
 * @has_problem: a finding was one.
 */
struct doctor {
	void (*report)(void *argument, enum doctor_level level, const char *check,
		       const char *finding);
	void *argument;
	bool has_problem;
};

enum doctor_verdict doctor_examine(struct doctor *doctor, struct xpmu_context *context);

/* For the checks themselves. */
void doctor_find(struct doctor *doctor, enum doctor_level level, const char *check,
		 const char *format, ...) __attribute__((format(printf, 4, 5)));
void doctor_check_module(struct doctor *doctor);
bool doctor_in_container(void);

#endif
