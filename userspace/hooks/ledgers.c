// SPDX-License-Identifier: GPL-2.0-or-later
/* Gives an address space the memory that it shares with xpmu. */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "internal.h"

#define PLACE_ALIGNMENT (4ULL << 30)

/* Takes @fd over. */
static int open_ledger(struct space *space, int fd)
{
	return ledger_open(space->hooks->options->setup, fd, space->ledger_address,
			   space->ledger_room, space->hooks->event_fd, &space->ledger);
}

/*
 * Addresses that are reserved count against the program's limit, so a ledger goes where it can grow
 * without that: a little under two thirds of the way up. Linux loads executables just above there,
 * so sanitizers allow it, and puts nothing else there until terabytes are mapped.
 */
static __u64 find_place(struct space *space)
{
	__u64 stack, place;

	if (space_read_maps(space))
		return 0;
	stack = proc_auxv(space->maps.tid, AT_RANDOM);
	place = (2 * (~0ULL >> __builtin_clzll(stack | 1)) / 3) & -PLACE_ALIGNMENT;
	while (place && !maps_find_room(&space->maps, place, place + LEDGER_SIZE, LEDGER_SIZE))
		place -= LEDGER_SIZE;
	return place;
}

/* It replaces what is at the ledger's address, if that is known. */
static int map_ledger(struct space *space, struct remote *remote, int remote_fd)
{
	int flags = MAP_SHARED | MAP_NORESERVE | (space->ledger_address ? MAP_FIXED : 0);
	long result = remote_call(remote, mmap, space->ledger_address ?: find_place(space),
				  space->ledger_room, PROT_READ | PROT_WRITE, flags, remote_fd);

	if (result < 0)
		return result;
	space->ledger_address = result;
	remote_call(remote, madvise, space->ledger_address, space->ledger_room, MADV_DONTDUMP);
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
	/* A signal handler that interrupted a probe has forked, or may have left it in a fibre. */
	if (fibres_may_exist(space) ||
	    (!space_read_maps(space) && !space_is_vacant(space, space_has_agent_at, space))) {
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

static int check_address_limit(const struct task *task, __u64 room)
{
	if (room <= ledger_max_room(task->tracee.tid))
		return 0;
	return xpmu_fail(-ENOMEM, "its limit on addresses (ulimit -v) is under %llu MiB",
			 LEDGER_PART_OF_LIMIT * room >> 20);
}

int ledgers_create(struct space *space, const struct task *parent)
{
	int remote_fd, fd, error = 0;
	struct remote remote;

	if (!space->ledger_address) {
		space->ledger_room = LEDGER_FIRST_ROOM;
		error = check_address_limit(space->tasks, space->ledger_room);
	}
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

static int remap(struct task *task, __u64 room)
{
	struct space *space = task->space;
	struct remote remote;
	long result = check_address_limit(task, room) ?: space_begin_remote(space, task, &remote);

	if (result)
		return result;
	result = remote_call(&remote, mremap, space->ledger_address, space->ledger_room, room, 0);
	remote_end(&remote);
	return MIN(result, 0);
}

static void settle_room(struct space *space, __u64 room, int error)
{
	hooks_notify(space->hooks, error, space_name(space), "has no room for more sums");
	if (!error)
		space->ledger_room = room;
	/* Another of its threads may yet live. */
	if (error != -ESRCH)
		ledger_set_room(space->ledger, space->ledger_room);
}

void ledgers_widen(struct task *task)
{
	__u64 room = task->space->ledger ? ledger_wanted_room(task->space->ledger) : 0;

	if (room)
		settle_room(task->space, room, remap(task, room));
}

bool ledgers_serve(struct space *space)
{
	int error;

	if (!space->ledger || !ledger_wanted_room(space->ledger))
		return false;
	error = space_hold(space);
	if (error)
		settle_room(space, 0, error);
	else
		ledgers_widen(space->tasks);
	return true;
}
