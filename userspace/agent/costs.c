// SPDX-License-Identifier: GPL-2.0-or-later
/* Measures what probes cost, by running the agent in this process over empty functions. */
#include <math.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "private.h"
#include "userspace/lib/cpu/system.h"
#include "userspace/plan/plan.h"

#define NR_ROUNDS 15
#define NR_TIMED_CALLS 128
/* These may take system calls. */
#define NR_COUNTED_CALLS 2

/* Each piece of a function, in its place or in its stub, gets so much room. */
#define PIECE_SIZE 64
#define FUNCTIONS_SIZE 4096

#ifdef __aarch64__
static const __u32 return_instruction = 0xd65f03c0;
#else
static const __u8 return_instruction = 0xc3;
#endif

/* An empty function: unhooked, hooked, and hooked with one more probe. */
enum shape {
	BARE,
	HOOKED,
	WITH_TAIL,
	WITH_RESUME,
	NR_SHAPES
};

/* Values within hooked functions, and outside them. */
struct reading {
	double inside[AGENT_MAX_VALUES];
	double outside[AGENT_MAX_VALUES];
};

struct bench {
	struct ledger_setup *setup;
	void *memory;
	__u8 *code;
	size_t code_size;
	struct ledger *ledger;
	struct ledger_thread thread;
	void (*functions[NR_SHAPES])(void);
};

/* At @site goes a jump to a stub, which runs the probe. Returns where the stub goes on. */
static __u8 *write_site(__u8 *site, __u64 routine, __u32 function)
{
	__u8 *stub = site + PIECE_SIZE;

	plan_write_jump(site, (__u64)site, (__u64)stub);
	return stub + plan_write_probe(stub, (__u64)stub, routine, function);
}

/* Returns the end of what it wrote. */
static __u8 *write_function(__u8 *site, const __u64 *routines, enum shape shape)
{
	const enum agent_probe before_exit[] = { AGENT_ENTER,
						 shape == WITH_TAIL ? AGENT_TAIL : AGENT_RESUME };
	int count = shape == BARE ? 0 : shape == HOOKED ? 1 : 2;
	__u8 *end;

	for (int i = 0; i < count; i++) {
		end = write_site(site, routines[before_exit[i]], shape);
		site += 2 * PIECE_SIZE;
		plan_write_jump(end, (__u64)end, (__u64)site);
	}
	end = count ? write_site(site, routines[AGENT_EXIT], shape) : site;
	memcpy(end, &return_instruction, sizeof(return_instruction));
	return site + 2 * PIECE_SIZE;
}

static int load_code(struct bench *bench)
{
	__u64 routines[AGENT_NR_PROBES];
	__u8 *next;

	bench->code_size = FUNCTIONS_SIZE + agent_image_size();
	bench->code = mmap(NULL, bench->code_size, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (bench->code == MAP_FAILED)
		return xpmu_no_memory();
	next = bench->code + FUNCTIONS_SIZE;
	agent_image_write(next, (__u64)next, (__u64)bench->memory, routines);
	next = bench->code;
	for (int shape = 0; shape < NR_SHAPES; shape++) {
		bench->functions[shape] = (void (*)(void))next;
		next = write_function(next, routines, shape);
	}
	__builtin___clear_cache((char *)bench->code, (char *)bench->code + bench->code_size);
	if (mprotect(bench->code, bench->code_size, PROT_READ | PROT_EXEC))
		return xpmu_fail(-errno,
				 "this system does not let xpmu run code that it makes: %m");
	return 0;
}

static void drop_counter(struct ledger_setup *setup, size_t index, const char *cause)
{
	struct profile_counter *counter = &setup->profile->counters[index];

	setup->events[index].size = 0;
	counter->status = XPMU_STATUS_NOT_COUNTED;
	xpmu_set_reason(counter->reason, "it cannot be counted all the time: %s", cause);
}

static void open_counter(struct bench *bench, size_t index)
{
	struct perf_event_attr *attr = &bench->setup->events[index];
	int fd = attr->size ? xpmu_perf_event_open(attr, 0, -1, -1) : -1;
	void *page;

	bench->thread.counter_fds[index] = MAX(fd, -1);
	if (fd < 0) {
		if (attr->size)
			drop_counter(bench->setup, index, strerror(-fd));
		return;
	}
	ioctl(fd, PERF_EVENT_IOC_ID, &bench->thread.counter_ids[index]);
	page = mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, fd, 0);
	bench->thread.counter_pages[index] = page == MAP_FAILED ? 0 : (__u64)page;
}

static int open_bench(struct bench *bench)
{
	int fd = memfd_create("xpmu", MFD_CLOEXEC), error;

	bench->thread.inner_tid = gettid();
	bench->thread.twin = PROFILE_NONE;
	for (size_t i = 0; i < PROFILE_MAX_COUNTERS; i++)
		open_counter(bench, i);
	if (fd >= 0)
		bench->memory =
			mmap(NULL, LEDGER_FIRST_ROOM, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (bench->memory == MAP_FAILED) {
		error = xpmu_fail(-errno, "cannot reserve %llu MiB of addresses for the hooks: %m",
				  LEDGER_FIRST_ROOM >> 20);

		if (fd >= 0)
			close(fd);
		return error;
	}
	error = ledger_open(bench->setup, fd, (__u64)bench->memory, LEDGER_FIRST_ROOM, -1,
			    &bench->ledger);
	return error ?: ledger_add_thread(bench->ledger, &bench->thread) ?: load_code(bench);
}

static void close_bench(struct bench *bench)
{
	ledger_close(bench->ledger, false);
	if (bench->code != MAP_FAILED)
		munmap(bench->code, bench->code_size);
	if (bench->memory != MAP_FAILED)
		munmap(bench->memory, LEDGER_FIRST_ROOM);
	for (size_t i = 0; i < PROFILE_MAX_COUNTERS; i++) {
		if (bench->thread.counter_pages[i])
			munmap((void *)bench->thread.counter_pages[i], getpagesize());
		if (bench->thread.counter_fds[i] >= 0)
			close(bench->thread.counter_fds[i]);
	}
}

/* The lane's values advance only at a probe. */
static __attribute__((noinline)) void read_lane(const struct bench *bench, struct reading *reading)
{
	const struct agent_lane *lane = &bench->ledger->tasks->thread->lane;

	bench->functions[HOOKED]();
	for (unsigned int i = 0; lane->top && i < bench->setup->settings.nr_values; i++) {
		reading->outside[i] = lane->top->edge->sums[i].exclusive;
		reading->inside[i] = lane->values[i] - lane->top->edge->sums[i].exclusive;
	}
}

/* Lowers @least to what so many calls take now. */
static __attribute__((noinline)) void run_calls(const struct bench *bench, enum shape shape,
						int count, struct reading *least, bool is_first)
{
	void (*function)(void) = bench->functions[shape];
	struct reading before = {}, after = {};

	read_lane(bench, &before);
	for (int i = 0; i < count; i++)
		function();
	read_lane(bench, &after);
	for (unsigned int i = 0; i < AGENT_MAX_VALUES; i++) {
		least->inside[i] = fmin(after.inside[i] - before.inside[i],
					is_first ? INFINITY : least->inside[i]);
		least->outside[i] = fmin(after.outside[i] - before.outside[i],
					 is_first ? INFINITY : least->outside[i]);
	}
}

/*
 * The difference between a short run and a long one is free of the readings' own cost. The shapes
 * take turns, so that a busy moment of the machine spoils none of them altogether.
 */
static void measure_calls(const struct bench *bench, struct reading *calls)
{
	int count = bench->setup->settings.nr_values > 1 ? NR_COUNTED_CALLS : NR_TIMED_CALLS;
	struct reading few[NR_SHAPES] = {}, many[NR_SHAPES] = {};

	for (int turn = 0; turn < NR_ROUNDS * NR_SHAPES; turn++) {
		enum shape shape = turn % NR_SHAPES;

		run_calls(bench, shape, count, &few[shape], turn < NR_SHAPES);
		run_calls(bench, shape, 5 * count, &many[shape], turn < NR_SHAPES);
	}
	for (int shape = 0; shape < NR_SHAPES; shape++) {
		for (unsigned int i = 0; i < AGENT_MAX_VALUES; i++) {
			calls[shape].inside[i] = (many[shape].inside[i] - few[shape].inside[i]) /
						 (4 * count);
			calls[shape].outside[i] = (many[shape].outside[i] - few[shape].outside[i]) /
						  (4 * count);
		}
	}
}

/* What a return or a jump adds to a value, where that is known. */
static int share_of_branch(const struct ledger_setup *setup, unsigned int value)
{
	const struct perf_event_attr *attr = value ? &setup->events[value - 1] : NULL;
	__u64 event = attr ? attr->config & PERF_HW_EVENT_MASK : 0;

	return attr && attr->type == PERF_TYPE_HARDWARE &&
	       (event == PERF_COUNT_HW_INSTRUCTIONS || event == PERF_COUNT_HW_BRANCH_INSTRUCTIONS);
}

static __u64 whole(double cost)
{
	return cost > 0 ? llround(cost) : 0;
}

/* A function's return comes after its last probe, and is moved back to it here. */
static void set_costs(const struct ledger_setup *setup, struct agent_settings *settings,
		      const struct reading *calls, unsigned int value)
{
	double inside = calls[HOOKED].inside[value];
	int own = share_of_branch(setup, value);
	__u64 total;

	settings->costs[AGENT_ENTER][value] =
		whole(calls[HOOKED].outside[value] - calls[BARE].outside[value] + own);
	settings->costs[AGENT_EXIT][value] = whole(inside - own);
	settings->costs[AGENT_TAIL][value] = whole(calls[WITH_TAIL].inside[value] - inside - own);
	settings->costs[AGENT_RESUME][value] = whole(calls[WITH_RESUME].inside[value] - inside);
	total = settings->costs[AGENT_ENTER][value] + settings->costs[AGENT_EXIT][value];
	settings->max_debts[value] = total + (value ? 0 : 2 * AGENT_CLOCK_STEP);
	if (value)
		setup->profile->counters[value - 1].hook_cost = total;
	else
		settings->gap += settings->max_debts[value];
}

static void measure_settings(const struct bench *bench, struct agent_settings *settings)
{
	struct reading calls[NR_SHAPES];

	measure_calls(bench, calls);
	for (unsigned int i = 0; i < settings->nr_values; i++)
		set_costs(bench->setup, settings, calls, i);
}

int ledger_measure_costs(struct ledger_setup *setup)
{
	struct bench bench = { .setup = setup, .memory = MAP_FAILED, .code = MAP_FAILED };
	int error;

	memset(setup->settings.costs, 0, sizeof(setup->settings.costs));
	memset(setup->settings.max_debts, 0, sizeof(setup->settings.max_debts));
	setup->settings.gap = AGENT_GAP_NS / setup->ns_per_tick;
	setup->lone_settings = setup->settings;
	setup->profile->hook_cost_ps = 0;
	error = open_bench(&bench);
	if (!error) {
		measure_settings(&bench, &setup->lone_settings);
		bench.ledger->header->only = NULL;
		/* A probe that reads counters always finds its thread. */
		if (setup->settings.nr_values > 1)
			setup->settings = setup->lone_settings;
		else
			measure_settings(&bench, &setup->settings);
	}
	for (unsigned int i = 1; !error && i < setup->settings.nr_values; i++) {
		if (bench.ledger->tasks->thread->counters[i - 1].has_failed)
			drop_counter(setup, i - 1, "the CPU has too few counters free");
	}
	close_bench(&bench);
	return error;
}
