/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How `xpmu bracket` talks to a running recorder. Errors are as in libxpmu. */
#ifndef XPMU_BRACKETS_CONTROL_H
#define XPMU_BRACKETS_CONTROL_H

#include <limits.h>

#include "sites.h"

/* The number in its name is the recorder's pid. */
#define CONTROL_SOCKET "xpmu-record"

enum control_verb {
	/* Is answered by one row, whose module is the capture. */
	CONTROL_IDENTIFY,
	CONTROL_LIST,
	CONTROL_ADD,
	/* Keeps a pattern that names no function yet. */
	CONTROL_ADD_PENDING,
	CONTROL_REMOVE,
};

/* A function that @pattern names, or only the pattern while it names none. */
struct control_row {
	char pattern[4 * XPMU_TEXT_SIZE];
	char function[4 * XPMU_TEXT_SIZE];
	char module[PATH_MAX];
};

typedef void control_visitor(const struct control_row *row, void *data);

/* Takes one connection from @listener, if it is the owner's, and does what it asks. */
void control_serve(int listener, struct sites *sites, const char *capture);

/* Returns the pid of the recorder that writes @capture or, for NULL, of this user's only one. */
int control_find(const char *capture);

int control_call(pid_t recorder, enum control_verb verb, const char *pattern,
		 control_visitor *visit, void *data);

#endif
