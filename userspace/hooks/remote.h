/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Has a paused thread make system calls. They run in a bootstrap that then puts every register back
 * and jumps to where the thread was, so it is unharmed if xpmu dies. Errors are as in libxpmu.
 */
#ifndef XPMU_HOOKS_REMOTE_H
#define XPMU_HOOKS_REMOTE_H

#include <sys/syscall.h>
#include <sys/uio.h>

#include "maps.h"
#include "tracee.h"

#define REMOTE_NAME "xpmu"

/**
 * struct remote
 * @tracee: the thread.
 * @memory: its process's.
 * @site: the bootstrap's address.
 * @covered: what was there.
 * @is_away: the thread's registers are the bootstrap's.
 * @saved: its own, then.
 * @vectors: its SVE registers, which a system call would cut short.
 */
struct remote {
	struct tracee *tracee;
	int memory;
	__u64 site;
	__u8 covered[BOOTSTRAP_SIZE];
	bool is_away;
	struct user_regs_struct saved;
	struct iovec vectors;
};

/* Finds unused bytes at the end of a module's code, if possible within reach of @pc; or gives 0. */
__u64 remote_find_site(const struct maps *maps, int memory, __u64 pc);

static inline bool remote_site_reaches(__u64 site, __u64 pc)
{
	return (site > pc ? site - pc : pc - site) <= BOOTSTRAP_REACH;
}

/* No other thread may use @site until remote_end(). */
int remote_begin(struct remote *remote, struct tracee *tracee, int memory, __u64 site);

/*
 * Returns the call's result. A signal that comes meanwhile is delivered, so the thread may end up
 * paused at the start of a handler.
 */
long remote_run(struct remote *remote, const char *name, const struct system_call *call);

#define remote_call(remote, name, ...) \
	remote_run(remote, #name, &(struct system_call){ SYS_##name, { __VA_ARGS__ } })

/* As remote_run(), for a call that puts @size bytes where its argument @index points. Gives 0. */
int remote_fetch(struct remote *remote, const char *name, struct system_call call,
		 unsigned int index, void *bytes, size_t size);

/* Where a call finds REMOTE_NAME. */
static inline __u64 remote_name(const struct remote *remote)
{
	return remote->site + BOOTSTRAP_SIZE - sizeof(REMOTE_NAME);
}

/* Leaves the thread paused, unless it has ended. */
void remote_end(struct remote *remote);

/* Instead: leaves it about to make @call, and then to go on as before, once it is detached. */
int remote_end_with(struct remote *remote, const struct system_call *call);

#endif
