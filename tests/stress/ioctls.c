// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Each call starts out valid, and has to succeed if it stays so. The others are spoilt: in a field,
 * a pointer, their size or their descriptor, or by an allocation that fails.
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "stress.h"

/* Holds the largest argument or array, and is followed by a page that cannot be touched. */
#define ROOM_SIZE (1 << 20)
#define CANARY 0xa5
#define MAX_REQUESTS 1024
#define CALLS_IN_A_SESSION 2000
/* The first ones are of a device that does not sleep. */
#define QUICK_COUNTERS 6
#define LIAR_COUNTERS 3

struct caller {
	struct actor *actor;
	char *argument;
	char *array;
	/* Of the last call. */
	bool spoilt;
};

static const struct xpmu_counter_spec liar_specs[LIAR_COUNTERS] = {
	{ .name = "wrapping", .max = UINT32_MAX, .max_rate = INT32_MAX },
	{ .name = "saturating",
	  .max = UINT16_MAX,
	  .max_rate = INT16_MAX,
	  .kind = XPMU_KIND_SATURATING },
	{ .name = "cleared",
	  .max = UINT32_MAX,
	  .max_rate = INT32_MAX,
	  .kind = XPMU_KIND_CLEAR_ON_READ },
};

static int liar_fd = -1;

static char *map_room(void)
{
	char *room = mmap(NULL, 2UL * ROOM_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	require(room != MAP_FAILED && !mprotect(room, ROOM_SIZE, PROT_READ | PROT_WRITE),
		"no memory");
	return room;
}

static struct caller *caller_of(struct actor *self)
{
	static __thread struct caller caller;

	if (!caller.actor)
		caller = (struct caller){ self, map_room(), map_room(), false };
	return &caller;
}

static uint32_t odd_number(struct actor *self)
{
	static const uint32_t edges[] = { 0, 1, 255, 1023, 1025, INT32_MAX, UINT32_MAX };

	switch (actor_below(self, 4)) {
	case 0:
		return 1U << actor_below(self, 32);
	case 1:
		return actor_below(self, 20);
	case 2:
		return actor_below(self, UINT32_MAX);
	default:
		return actor_pick(self, edges);
	}
}

static void spoil_word(struct actor *self, void *words, size_t size)
{
	((uint32_t *)words)[actor_below(self, size / sizeof(uint32_t))] = odd_number(self);
}

/* Never one that could be valid, or the kernel would write over this program. */
static uint64_t bad_pointer(struct actor *self, const char *room)
{
	const uint64_t pointers[] = { 0, 8, UINT64_MAX, 0xffff800080000000,
				      (uintptr_t)room + ROOM_SIZE - 1 - actor_below(self, 24) };

	return actor_pick(self, pointers);
}

static bool is_documented(int error)
{
	static const int errors[] = { EINVAL, EFAULT, ENOTTY, E2BIG,	 ENOENT, ESRCH,
				      EACCES, ENOSPC, ERANGE, EMFILE,	 EDQUOT, EMSGSIZE,
				      EEXIST, EAGAIN, ENOMEM, EOPNOTSUPP };

	for (size_t i = 0; i < XPMU_COUNT(errors); i++) {
		if (error == errors[i])
			return true;
	}
	return false;
}

/**
 * call() - makes a call, as it is or spoilt
 * @caller: who calls.
 * @fd: on what.
 * @command: which call.
 * @args: its argument, which gets the results.
 * @array_size: if not 0, @args starts with a pointer to this many bytes at @caller->array.
 *
 * Return: the result, or a negative errno.
 */
static int call(struct caller *caller, int fd, unsigned int command, void *args, size_t array_size)
{
	size_t known = _IOC_SIZE(command), size = known, skip = array_size ? sizeof(uint64_t) : 0;
	struct actor *self = caller->actor;
	char *room = caller->argument;
	uintptr_t address = (uintptr_t)room;
	bool armed = false;
	int result;

	memcpy(room, args, known);
	caller->spoilt = true;
	switch (actor_below(self, 16)) {
	case 0:
		spoil_word(self, room + skip, known - skip);
		/* fallthrough */
	case 1 ... 3:
		spoil_word(self, room + skip, known - skip);
		break;
	case 4:
		if (array_size)
			spoil_word(self, caller->array, array_size);
		break;
	case 5:
		if (array_size && actor_one_in(self, 2))
			*(uint64_t *)room = bad_pointer(self, caller->array);
		else
			address = bad_pointer(self, room);
		break;
	case 6:
		size = actor_one_in(self, 16) ? _IOC_SIZEMASK : actor_below(self, 2 * known);
		/* Half a pointer would be a wild one. */
		size = size < skip ? 0 : size;
		if (size > known)
			memset(room + known, actor_one_in(self, 2), size - known);
		command = _IOC(_IOC_DIR(command), XPMU_IOC_TYPE, _IOC_NR(command), size);
		break;
	case 7:
		command = _IOC(actor_below(self, 4), XPMU_IOC_TYPE, 0xb0 + actor_below(self, 64),
			       size);
		break;
	case 8:
		armed = actor_one_in(self, _IOC_NR(command) == _IOC_NR(XPMU_IOC_OPEN) ? 1 : 16);
		if (armed)
			actor_arm(self, 1 + actor_below(self, 1U << actor_below(self, 7)));
		break;
	default:
		caller->spoilt = false;
	}

	room[size] = (char)CANARY;
	result = ioctl(fd, command, address);
	result = result < 0 ? -errno : result;
	if (armed)
		actor_disarm(self);
	require(room[size] == (char)CANARY, "ioctl %#x wrote past its argument", command);
	require(result >= 0 || is_documented(-result), "ioctl %#x: %s", command, strerror(-result));
	require(_IOC_NR(command) < 0xb0 || result == -ENOTTY, "ioctl %#x exists", command);
	memcpy(args, room, known);
	self->done++;
	return result;
}

#define require_success(caller, result)                                              \
	do {                                                                         \
		int _result = (result);                                              \
                                                                                     \
		require((caller)->spoilt || _result >= 0, "a valid call failed: %s", \
			strerror(-_result));                                         \
	} while (0)

static void describe(struct caller *caller)
{
	const struct stage_counter *pick = stage_pick(caller->actor, 0);
	struct xpmu_device_info device = { .device = pick->request.device };
	struct xpmu_counter_info counter = { .device = device.device,
					     .counter = pick->request.counter };
	struct xpmu_info info = {};
	int fd = raw_device_fd();

	require_success(caller, call(caller, fd, XPMU_IOC_INFO, &info, 0));
	require(caller->spoilt || info.abi_version == XPMU_ABI_VERSION, "wrong version");
	require_success(caller, call(caller, fd, XPMU_IOC_DEVICE, &device, 0));
	require(caller->spoilt || !strcmp(device.name, pick->device), "wrong device");
	require_success(caller, call(caller, fd, XPMU_IOC_COUNTER, &counter, 0));
	require(caller->spoilt || !strcmp(counter.spec.name, pick->name), "wrong counter");
}

/* Of the first @nr_counters of the stage. */
static int open_session(struct caller *caller, struct xpmu_open *args, unsigned int nr_counters)
{
	struct xpmu_request *requests = (void *)caller->array;
	struct actor *self = caller->actor;
	int fd;

	*args = (struct xpmu_open){
		.requests = (uintptr_t)requests,
		.nr_requests = 1 + actor_below(self, 6),
		.request_stride = sizeof(*requests),
		.flags = XPMU_OPEN_THREAD | actor_below(self, 2),
	};
	if (actor_one_in(self, 2)) {
		args->period_ns = 5000000ULL << actor_below(self, 8);
		args->ring_samples = 1U << actor_below(self, 8);
	}
	/* A spoilt length finds more of the first counter, which is cheap. */
	for (unsigned int i = 0; i < MAX_REQUESTS; i++)
		requests[i] =
			stage_counters[i < args->nr_requests ? actor_below(self, nr_counters) : 0]
				.request;
	fd = call(caller, raw_device_fd(), XPMU_IOC_OPEN, args,
		  args->nr_requests * sizeof(*requests));
	require_success(caller, fd);
	return fd;
}

static void map_session(struct caller *caller, int fd, const struct xpmu_layout *layout)
{
	struct actor *self = caller->actor;
	size_t size = actor_one_in(self, 2) ? layout->map_size : odd_number(self);
	off_t offset = actor_one_in(self, 2) ? 0 : (off_t)odd_number(self) * getpagesize();
	bool writable = actor_one_in(self, 4);
	void *page = mmap(NULL, size, writable ? PROT_WRITE : PROT_READ, MAP_SHARED, fd, offset);

	if (page == MAP_FAILED)
		return;
	require(!writable && mprotect(page, size, PROT_WRITE), "a session's page is writable");
	munmap(page, size);
}

static void open_briefly(struct caller *caller)
{
	struct xpmu_open args;
	int fd = open_session(caller, &args, QUICK_COUNTERS);

	if (fd < 0)
		return;
	map_session(caller, fd, &args.layout);
	close(fd);
}

void call_as_reader(struct actor *self)
{
	struct caller *caller = caller_of(self);
	struct xpmu_open args;
	int fd = open_session(caller, &args, stage_nr_counters);
	bool is_as_asked = !caller->spoilt;

	if (fd < 0)
		return;
	for (unsigned int i = 0; i < CALLS_IN_A_SESSION && !stress_is_over; i++) {
		struct xpmu_read read = { (uintptr_t)caller->array, ROOM_SIZE, 0 };
		struct xpmu_consume consume = { .tail = actor_below(self, 4) };
		int result = call(caller, fd, XPMU_IOC_READ, &read, sizeof(uint32_t));

		if (is_as_asked)
			require_success(caller, result);
		call(caller, actor_one_in(self, 16) ? raw_device_fd() : fd, XPMU_IOC_CONSUME,
		     &consume, 0);
		if (actor_one_in(self, 4))
			describe(caller);
		if (actor_one_in(self, 64))
			open_briefly(caller);
	}
	close(fd);
}

static struct xpmu_supply liar_supply(const void *specs)
{
	return (struct xpmu_supply){
		.counters = (uintptr_t)specs,
		.nr_counters = LIAR_COUNTERS,
		.counter_stride = sizeof(*liar_specs),
		.refresh_ns = 30000000,
		.flags = XPMU_DEVICE_SIMULATED,
		.id = { .provider = "liar", .driver = "liar", .model = "liar", .gpu = "liar" },
	};
}

static void supply_liar(void)
{
	struct xpmu_supply args = liar_supply(liar_specs);

	/* A child of this process may still hold the last descriptor. */
	while ((liar_fd = raw_ioctl(raw_device_fd(), XPMU_IOC_SUPPLY, &args)) == -EEXIST)
		usleep(1000);
	require(liar_fd >= 0, "XPMU_IOC_SUPPLY: %s", strerror(-liar_fd));
	fcntl(liar_fd, F_SETFL, O_NONBLOCK);
}

void start_liar(void)
{
	write_text("/sys/module/xpmu/parameters/allow", "liar");
	supply_liar();
	for (int i = 0; i < LIAR_COUNTERS; i++)
		stage_add_counter("liar_0", liar_specs[i].name, TRAIT_STEADY);
}

/* Another provider's name, so that a spoilt table does not change what the readers count. */
static void supply_stranger(struct caller *caller)
{
	struct xpmu_supply args = liar_supply(caller->array);
	int fd;

	strcpy(args.id.provider, "stranger");
	memcpy(caller->array, liar_specs, sizeof(liar_specs));
	fd = call(caller, raw_device_fd(), XPMU_IOC_SUPPLY, &args, sizeof(liar_specs));
	if (fd >= 0)
		close(fd);
}

static void answer_call(struct caller *caller)
{
	struct xpmu_reading *readings = (void *)caller->array;
	struct xpmu_call taken = { .readings = (uintptr_t)readings, .nr_readings = LIAR_COUNTERS };
	struct actor *self = caller->actor;
	static uint32_t level;

	if (call(caller, liar_fd, XPMU_IOC_TAKE_CALL, &taken, sizeof(*readings)))
		return;
	level += actor_below(self, 8);
	for (int i = 0; i < LIAR_COUNTERS; i++) {
		readings[i].raw = actor_one_in(self, 32) ? odd_number(self) : level % UINT16_MAX;
		readings[i].status = actor_one_in(self, 16) ? actor_below(self, 12) : 0;
	}
	taken.error = actor_one_in(self, 32) ? -(int)actor_below(self, 4096) : 0;
	for (int i = 0; i < 4; i++) {
		struct xpmu_call answer = taken;

		if (!call(caller, liar_fd, XPMU_IOC_ANSWER, &answer, sizeof(*readings)))
			break;
	}
}

void call_as_supplier(struct actor *self)
{
	struct pollfd ready = { .fd = liar_fd, .events = POLLIN };
	struct caller *caller = caller_of(self);

	if (actor_one_in(self, 16))
		supply_stranger(caller);
	if (poll(&ready, 1, 100) > 0 && !actor_one_in(self, 64)) {
		answer_call(caller);
		return;
	}
	/* That ends a quarantine, and a call that was left without its answer. */
	close(liar_fd);
	supply_liar();
}

void end_liar(void)
{
	close(liar_fd);
}
