// SPDX-License-Identifier: GPL-2.0-or-later
/* Gives an address space the memory that it shares with xpmu. */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "internal.h"

#define MIN_ADDRESS_LIMIT (8 * LEDGER_SIZE)

/* Takes @fd over. */
static int open_ledger(struct space *space, int fd)
{
	return ledger_open(space->hooks->options->setup, fd, space->ledger_address,
			   space->hooks->event_fd, &space->ledger);
}

/* It replaces what is at the ledger's address, if that is known. */
static int map_ledger(struct space *space, struct remote *remote, int remote_fd)
{
	int flags = MAP_SHARED | MAP_NORESERVE | (space->ledger_address ? MAP_FIXED : 0);
	long result = remote_call(remote, mmap, space->ledger_address, LEDGER_SIZE,
				  PROT_READ | PROT_WRITE, flags, remote_fd);

	if (result < 0)
		return result;
	space->ledger_address = result;
	remote_call(remote, madvise, space->ledger_address, LEDGER_SIZE, MADV_DONTDUMP);
	return 0;
}

static int make_first_ledger(struct space *space, struct remote *remote, int remote_fd, int fd)
{
	int error = map_ledger(space, remote, remote_fd);

	if (!error)
		return open_ledger(space, fd);
	close(fd);
	return error;
}

/* Probes lead to its address already, so it is whole before it is mapped. */
static int replace_ledger(struct space *space, struct remote *remote, int remote_fd, int fd,
			  const struct task *parent)
{
	int error = open_ledger(space, fd);

	if (error)
		return error;
	/* A signal handler that interrupted a probe has forked. */
	if (!space_read_maps(space) && !space_is_vacant(space, space_has_agent_at, space)) {
		ledger_copy_records(space->ledger, parent->space->ledger);
		counters_stand_in(remote, parent);
	}
	error = map_ledger(space, remote, remote_fd);
	if (error) {
		ledger_close(space->ledger, false);
		space->ledger = NULL;
	}
	return error;
}

/* The ledger's addresses count against the limit, and would be missed by the program's own. */
static int check_address_limit(pid_t tid)
{
	struct rlimit limit;

	if (prlimit(tid, RLIMIT_AS, NULL, &limit) || limit.rlim_cur >= MIN_ADDRESS_LIMIT)
		return 0;
	return xpmu_fail(-ENOMEM, "its limit on addresses (ulimit -v) is under %llu GiB",
			 MIN_ADDRESS_LIMIT >> 30);
}

int ledgers_create(struct space *space, const struct task *parent)
{
	int error = space->ledger_address ? 0 : check_address_limit(space->tasks->tracee.tid);
	struct remote remote;
	int remote_fd, fd;

	error = error ?: space_begin_remote(space, space->tasks, &remote);
	if (error)
		return error;
	remote_fd = remote_call(&remote, memfd_create, remote_name(&remote), MFD_CLOEXEC);
	if (remote_fd < 0) {
		remote_end(&remote);
		return remote_fd;
	}
	fd = proc_open(remote.tracee->tid, O_RDWR, "fd/%d", remote_fd);
	if (fd < 0)
		error = xpmu_fail(fd, "cannot open the memory for its sums: %s", strerror(-fd));
	else if (parent)
		error = replace_ledger(space, &remote, remote_fd, fd, parent);
	else
		error = make_first_ledger(space, &remote, remote_fd, fd);
	remote_call(&remote, close, remote_fd);
	remote_end(&remote);
	return error;
}
