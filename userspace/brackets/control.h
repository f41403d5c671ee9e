/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How `xpmu bracket` talks to a running recorder. Errors are as in libxpmu. */
#ifndef XPMU_BRACKETS_CONTROL_H
#define XPMU_BRACKETS_CONTROL_H

#include <limits.h>
#include <pthread.h>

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

struct control_outcome {
	__s32 error;
	char message[4 * XPMU_TEXT_SIZE];
};

/**
 * struct control - the recorder's side; zero it, and set the first two
 * @sites: what requests change.
 * @capture: the path that it answers with.
 * @client: whose change is under way.
 * @outcome: of that.
 * @remover: takes probes out and then answers, so that the program's loader need not wait for that.
 * @has_remover: it has yet to be joined.
 */
struct control {
	struct sites *sites;
	const char *capture;
	int client;
	struct control_outcome outcome;
	pthread_t remover;
	bool has_remover;
};

/* Takes one connection from @listener, if it is the owner's, and does what it asks. */
void control_serve(struct control *control, int listener);

/* Waits until the last change is answered. So does the next change, but no question. */
void control_settle(struct control *control);

/* Returns the pid of the recorder that writes @capture or, for NULL, of this user's only one. */
int control_find(const char *capture);

int control_call(pid_t recorder, enum control_verb verb, const char *pattern,
		 control_visitor *visit, void *data);

#endif
