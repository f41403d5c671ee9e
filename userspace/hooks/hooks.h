/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Hooks a process and its descendants through ptrace, and takes the hooks out again. If xpmu dies
 * at any step, they run on. Errors are as in libxpmu.
 */
#ifndef XPMU_HOOKS_H
#define XPMU_HOOKS_H

#include "userspace/agent/ledger.h"
#include "userspace/plan/plan.h"

struct hooks_module;
struct tracee;

/**
 * struct hooks_arrival - a thread at the entry of a function whose wish was PLAN_WAIT
 * @thread: it is stopped inside the agent, as are the process's others. See tracee.h.
 * @index: in the profile's threads.
 * @module: the function's.
 * @function: its index there.
 * @bias: is added to the addresses of its file.
 * @cfa: of the call.
 */
struct hooks_arrival {
	struct tracee *thread;
	__u32 index;
	const struct hooks_module *module;
	size_t function;
	__u64 bias;
	__u64 cfa;
};

/**
 * struct hooks_options - all of it must last as long as the hooks
 * @process: a glob for the names of the programs to hook, or NULL for all.
 * @modules: globs for the names or paths of the modules to hook. With none, those are the
 *	executable and the libraries that are not the system's.
 * @nr_modules: how many.
 * @has_matched: is set for each of those globs that matches.
 * @symbols: where to look for debug files. The root is set for each process.
 * @setup: for the ledgers.
 * @choose: is asked once for each module. It sets each function's &enum plan_wish, which starts as
 *	PLAN_HOOK.
 * @notify: is told, once each, why a process or a file is not hooked as asked; or is NULL.
 * @arrive: is told of each arrival, after which the process goes on; or is NULL. If it returns 1, the
 *	thread stays stopped and traced, and is its own: it calls hooks_finish(), and then detaches.
 * @data: for those three.
 */
struct hooks_options {
	const char *process;
	const char *const *modules;
	size_t nr_modules;
	bool *has_matched;
	struct symbols_options symbols;
	const struct ledger_setup *setup;
	int (*choose)(struct symbols_module *module, __u8 *wishes, void *data);
	void (*notify)(const char *message, void *data);
	int (*arrive)(const struct hooks_arrival *arrival, void *data);
	void *data;
};

/**
 * struct hooks_module - one build of a file, however often and wherever it was loaded
 * @next: the next one that was chosen for hooking, or NULL.
 * @symbols: its functions.
 * @wishes: what @choose said.
 * @plan: NULL if it was refused.
 * @refusal: why, or NULL.
 * @skipped: for each function, why a wish was not met in some process, or NULL.
 * @first_function: the number that probes give its function 0.
 */
struct hooks_module {
	struct hooks_module *next;
	struct symbols_module *symbols;
	__u8 *wishes;
	struct plan *plan;
	char *refusal;
	const char **skipped;
	__u32 first_function;
};

struct hooks;

/* Threads are appended to @profile as they appear, and edges and buckets as their processes end. */
int hooks_create(const struct hooks_options *options, struct profile *profile,
		 struct hooks **created);

/*
 * Follows a child that has not yet called exec. Its end is left for the caller to wait for, and the
 * caller may have no other child. One thread makes all calls, and the others block SIGCHLD.
 */
int hooks_follow(struct hooks *hooks, pid_t child);

/* Hooks a running process; or, if @options choose by name, those among it and its descendants. */
int hooks_attach(struct hooks *hooks, pid_t pid);

/* Call hooks_update() whenever this is readable. */
int hooks_fd(const struct hooks *hooks);
int hooks_update(struct hooks *hooks);

/* Restores the code of whatever still runs, lets go of it, and completes the profile's sums. */
int hooks_finish(struct hooks *hooks);

/* Whether the command only launched others, which have hooks or may be the first to get some. */
bool hooks_outlast_command(const struct hooks *hooks);

const struct hooks_module *hooks_modules(const struct hooks *hooks);

/* Also lets go, if that has not been done. */
void hooks_free(struct hooks *hooks);

#endif
