// SPDX-License-Identifier: GPL-2.0-or-later
#include <bpf/bpf.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "read_event.skel.h"
#include "stress.h"
#include "tests/support/perf.h"

#define MAX_PICKS 4
#define MAX_ROUNDS 16
#define PAUSE_US 200000
#define CHILD_US 2000
#define BURST 8
#define RACE_PERIOD_NS 500000ULL
/* For the rounding of a simulated rate. */
#define CLOCK_SLACK_NS 1000

/*
 * A session holds each of its counters twice, in mirrored places. A sample that is put together
 * from two moments then disagrees with itself.
 */
struct reader {
	struct raw_session session;
	const struct stage_counter *picks[MAX_PICKS];
	unsigned int nr_picks;
	bool is_level[MAX_PICKS];
	uint64_t opened_ns;
};

/* The last sample that came by one route. */
struct history {
	const char *route;
	uint64_t time_ns;
	uint64_t tick;
	uint64_t values[MAX_PICKS];
	struct xpmu_detail details[MAX_PICKS];
};

#define require_of(condition, route, counter, what, a, b)                         \
	require(condition, "%s: %s.%s " what ": %" PRIu64 " and %" PRIu64, route, \
		(counter)->device, (counter)->name, (uint64_t)(a), (uint64_t)(b))

static void check_total(const char *route, const struct stage_counter *counter, uint64_t *last,
			uint64_t total)
{
	require_of(total >= *last, route, counter, "ran backwards", *last, total);
	if (counter->traits & TRAIT_STEPS)
		require_of(!(total % STAGE_STEP), route, counter, "is torn", *last, total);
	*last = total;
}

static void check_detail(const struct reader *reader, struct history *history, unsigned int i)
{
	const struct raw_session *session = &reader->session;
	const struct xpmu_detail *detail =
		(const void *)((const char *)session->sample + session->layout.detail_offset +
			       (size_t)i * session->layout.detail_stride);
	struct xpmu_detail *last = &history->details[i];

	require_of(detail->enabled_ns >= last->enabled_ns, history->route, reader->picks[i],
		   "lost enabled time", last->enabled_ns, detail->enabled_ns);
	require_of(detail->running_ns <= detail->enabled_ns, history->route, reader->picks[i],
		   "ran for longer than it was enabled", detail->running_ns, detail->enabled_ns);
	*last = *detail;
}

static void check_sample(const struct reader *reader, struct history *history)
{
	const struct raw_session *session = &reader->session;
	const char *route = history->route;
	uint64_t age_ns = xpmu_clock_ns() - reader->opened_ns;

	require(session->sample->time_ns >= history->time_ns &&
			session->sample->tick >= history->tick,
		"%s: time ran backwards", route);
	history->time_ns = session->sample->time_ns;
	history->tick = session->sample->tick;

	for (unsigned int i = 0; i < reader->nr_picks; i++) {
		const struct stage_counter *counter = reader->picks[i];
		uint64_t value = raw_value(session, i);
		uint64_t twin = raw_value(session, 2 * reader->nr_picks - 1 - i);

		require(raw_status(session, i) <= XPMU_STATUS_GONE, "%s: no such status", route);
		if (counter->traits & TRAIT_STEADY)
			require_of(value == twin, route, counter, "is torn", value, twin);
		if (counter->traits & TRAIT_CLOCK)
			require_of(value <= age_ns + CLOCK_SLACK_NS, route, counter,
				   "outran the clock", value, age_ns);
		if (!reader->is_level[i])
			check_total(route, counter, &history->values[i], value);
		if (session->layout.detail_offset)
			check_detail(reader, history, i);
	}
}

static bool open_reader(struct actor *self, struct reader *reader, struct xpmu_open args)
{
	unsigned int unwanted = actor_one_in(self, 4) ? 0 : TRAIT_TASK;
	struct xpmu_request requests[2 * MAX_PICKS];
	unsigned int count = 1 + actor_below(self, MAX_PICKS);
	int error;

	*reader = (struct reader){ .nr_picks = count, .opened_ns = xpmu_clock_ns() };
	for (unsigned int i = 0; i < count; i++) {
		const struct stage_counter *counter = stage_pick(self, unwanted);

		reader->picks[i] = counter;
		reader->is_level[i] = (counter->traits & TRAIT_GAUGE) && actor_one_in(self, 2);
		requests[i] = counter->request;
		if ((counter->traits & TRAIT_GAUGE) && !reader->is_level[i])
			requests[i].flags = XPMU_REQUEST_INTEGRAL;
		if (counter->perf_type)
			requests[i].group = actor_below(self, 2);
		requests[2 * count - 1 - i] = requests[i];
	}
	args.flags = actor_one_in(self, 4) ? XPMU_OPEN_ALL_TASKS : XPMU_OPEN_THREAD;
	args.flags |= actor_one_in(self, 2) ? XPMU_OPEN_DETAILS : 0;
	args.flags |= actor_one_in(self, 32) ? XPMU_OPEN_FORCE : 0;
	error = raw_try_open(&reader->session, requests, 2 * (size_t)count, args);
	require(!error || error == -ENOSPC, "XPMU_IOC_OPEN: %s", strerror(-error));
	return !error;
}

/* Says whether to go on, after a pause. */
static bool next_round(struct actor *self)
{
	if (actor_one_in(self, MAX_ROUNDS) || stress_is_over)
		return false;
	actor_pause(self, PAUSE_US);
	return true;
}

void read_by_ioctl(struct actor *self)
{
	struct history history = { .route = "ioctl" };
	struct reader reader;

	if (!open_reader(self, &reader, (struct xpmu_open){}))
		return;
	do {
		struct xpmu_read args = {
			.sample = (uintptr_t)reader.session.sample,
			.size = reader.session.layout.sample_size,
			.flags = actor_one_in(self, 16) ? XPMU_READ_FRESH : 0,
		};

		for (int i = 0; i < BURST; i++, self->done++) {
			int error = raw_ioctl(reader.session.fd, XPMU_IOC_READ, &args);

			require(!error, "XPMU_IOC_READ: %s", strerror(-error));
			check_sample(&reader, &history);
		}
	} while (next_round(self));
	raw_close(&reader.session);
}

static void drain_ring(struct actor *self, struct reader *reader, struct history *history,
		       uint32_t length, struct xpmu_consume *consume)
{
	struct raw_session *session = &reader->session;
	uint32_t head = __atomic_load_n(&session->page->head, __ATOMIC_ACQUIRE);
	size_t size = session->layout.sample_size;

	require(head - consume->tail <= length, "the ring overran its reader");
	for (; consume->tail != head; consume->tail++, self->done++) {
		memcpy(session->sample,
		       (const char *)session->page + session->layout.ring_offset +
			       consume->tail % length * size,
		       size);
		require(session->sample->tick > history->tick, "the ring repeats a sample");
		check_sample(reader, history);
	}
	require(history->tick - head <= __atomic_load_n(&session->page->lost, __ATOMIC_RELAXED),
		"the ring lost samples without saying so");
	require(!raw_ioctl(session->fd, XPMU_IOC_CONSUME, consume), "XPMU_IOC_CONSUME failed");
}

/*
 * QEMU 7.2 can give a spinning CPU every instruction up to each timer's deadline, and none to the
 * CPU that it waits for. That one would then report a lockup.
 */
static void spare_the_writer(const struct reader *reader)
{
	if (xpmu_clock_ns() - reader->opened_ns > RACE_PERIOD_NS * 4 * BURST)
		usleep(RACE_PERIOD_NS / 1000);
}

void read_by_mmap(struct actor *self)
{
	static const unsigned int periods_us[] = { 13000, 20000, 50000, 70000, 100000 };
	struct history latest = { .route = "page" }, ring = { .route = "ring" };
	struct xpmu_open args = {
		.period_ns = 1000ULL * actor_pick(self, periods_us),
		.ring_samples = 1U << actor_below(self, 5),
	};
	struct xpmu_consume consume = {};
	bool races = actor_one_in(self, 2);
	struct reader reader;

	/* Reading without a break, it has the timer strike in the middle of a copy. */
	if (races)
		args.period_ns = RACE_PERIOD_NS;
	if (!open_reader(self, &reader, args))
		return;
	do {
		for (int i = 0; i < BURST || (races && latest.tick < BURST); i++, self->done++) {
			raw_read_page(&reader.session);
			check_sample(&reader, &latest);
			if (races)
				spare_the_writer(&reader);
		}
		if (actor_one_in(self, 4))
			poll(&(struct pollfd){ .fd = reader.session.fd, .events = POLLIN }, 1, 10);
		drain_ring(self, &reader, &ring, args.ring_samples, &consume);
	} while (!races && next_round(self));
	raw_close(&reader.session);
}

/* Events on this thread, or on a CPU that may be offline. */
struct events {
	int cpu;
	bool grouped;
	bool inherited;
	uint64_t read_format;
	int count;
	const struct stage_counter *picks[MAX_PICKS];
	int fds[MAX_PICKS];
	uint64_t ids[MAX_PICKS];
	uint64_t last[MAX_PICKS];
};

/* The multiplexed device has two selectors, and a group that needs a third is refused. */
static bool is_too_many(const struct events *events, const struct stage_counter *counter)
{
	const struct stage_counter *other = NULL;

	for (int i = 0; counter->traits & TRAIT_BANKED && i < events->count; i++) {
		const struct stage_counter *pick = events->picks[i];

		if (!(pick->traits & TRAIT_BANKED) || pick == counter)
			continue;
		if (other && other != pick)
			return true;
		other = pick;
	}
	return false;
}

static void try_add_event(struct actor *self, struct events *events)
{
	const struct stage_counter *counter = stage_pick(self, 0);
	int leader = events->grouped && events->count ? events->fds[0] : -1;
	bool armed = actor_one_in(self, 16);
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = counter->perf_type,
		.config = counter->request.counter,
		.read_format = events->read_format,
		.inherit = events->inherited,
	};
	int fd, cpu = events->cpu;

	if (!counter->perf_type)
		return;
	attr.config |= actor_one_in(self, 4) ? 0 : XPMU_PERF_WAIT;
	attr.config |= actor_one_in(self, 2) ? 0 : XPMU_PERF_UNSHARED;
	attr.config |= leader < 0 && actor_one_in(self, 4) ? XPMU_PERF_LATCH : 0;
	if (armed)
		actor_arm(self, 1 + actor_below(self, 16));
	fd = perf_try_open(attr, cpu < 0 ? 0 : -1, cpu, leader);
	require((armed && actor_disarm(self)) || fd >= 0 || (cpu >= 0 && fd == -ENODEV) ||
			(leader >= 0 && fd == -ENOSPC) ||
			(leader >= 0 && (cpu >= 0 || is_too_many(events, counter)) &&
			 fd == -EINVAL) ||
			!(attr.config & XPMU_PERF_WAIT),
		"perf_event_open of %s.%s: %s", counter->device, counter->name, strerror(-fd));
	if (fd < 0)
		return;
	require(!ioctl(fd, PERF_EVENT_IOC_ID, &events->ids[events->count]), "an event has no id");
	events->picks[events->count] = counter;
	events->fds[events->count++] = fd;
}

static void open_events(struct actor *self, struct events *events)
{
	/* Linux 6.12 itself mishandles any group that grows across its CPU's return. */
	bool locks = events->grouped && events->cpu >= 0;

	if (locks)
		pthread_rwlock_rdlock(&cpu_return_lock);
	for (unsigned int left = 1 + actor_below(self, MAX_PICKS); left; left--)
		try_add_event(self, events);
	if (locks)
		pthread_rwlock_unlock(&cpu_return_lock);
}

/* By their ids, because a CPU that goes offline breaks its groups up. */
static void check_event(struct events *events, int fd)
{
	uint64_t words[1 + 2 * MAX_PICKS];
	ssize_t size = read(fd, words, sizeof(words));
	size_t first = !!(events->read_format & PERF_FORMAT_GROUP);

	/* Perf refuses while an ending child's copy of the group is half taken apart. */
	if (size < 0 && errno == ECHILD && events->inherited)
		return;
	require(size >= (ssize_t)((first + 2) * sizeof(*words)), "reading an event gave %zd: %s",
		size, strerror(errno));
	for (size_t word = first; word < size / sizeof(*words); word += 2) {
		int i = 0;

		while (i < events->count && events->ids[i] != words[word + 1])
			i++;
		require(i < events->count, "a group has a stranger in it");
		check_total("perf", events->picks[i], &events->last[i], words[word]);
	}
}

static void *live_briefly(void *unused)
{
	usleep(CHILD_US);
	return unused;
}

void read_by_perf(struct actor *self)
{
	struct events events = {
		.cpu = actor_one_in(self, 2) ? -1 : (int)actor_below(self, get_nprocs_conf()),
		.grouped = actor_one_in(self, 2),
		.read_format = PERF_FORMAT_ID,
	};
	pthread_t child;

	events.inherited = events.cpu < 0 && actor_one_in(self, 2);
	if (events.grouped && !actor_one_in(self, 4))
		events.read_format |= PERF_FORMAT_GROUP;
	open_events(self, &events);
	while (events.count && next_round(self)) {
		bool forks = events.inherited && actor_one_in(self, 8);

		require(!forks || !pthread_create(&child, NULL, live_briefly, NULL), "no child");
		for (int i = 0; i < events.count; i++, self->done++)
			check_event(&events, events.fds[i]);
		if (actor_one_in(self, 8)) {
			int fd = events.fds[actor_below(self, events.count)];

			ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
			ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
		}
		if (forks)
			pthread_join(child, NULL);
	}
	/* The leader goes first, which makes leaders of the rest. */
	for (int i = 0; i < events.count; i++)
		close(events.fds[i]);
}

/* Offers the event to the program on every CPU, or with -1 takes it back. */
static void hand_to_bpf(const struct read_event_bpf *bpf, int event)
{
	int map = bpf_map__fd(bpf->maps.events);

	for (int cpu = 0; cpu < (int)bpf_map__max_entries(bpf->maps.events); cpu++) {
		int error = event < 0 ? bpf_map_delete_elem(map, &cpu) :
					bpf_map_update_elem(map, &cpu, &event, BPF_ANY);

		require(!error, "BPF's map of events: %s", strerror(-error));
	}
}

/* On another CPU, the program runs in an interrupt. */
static void check_by_bpf(const struct read_event_bpf *bpf, struct events *events)
{
	LIBBPF_OPTS(bpf_test_run_opts, run, .flags = events->cpu < 0 ? 0 : BPF_F_TEST_RUN_ON_CPU,
		    .cpu = events->cpu < 0 ? 0 : events->cpu);
	int error = bpf_prog_test_run_opts(bpf_program__fd(bpf->progs.read_event), &run);
	int64_t total = bpf->bss->last_read;

	if (error == -ENXIO && events->cpu >= 0)
		return;
	require(!error && total >= 0, "reading by BPF: %s", strerror(-(error ?: total)));
	check_total("BPF", events->picks[0], &events->last[0], total);
}

/* BPF and read() take turns at one event, so neither may fall behind the other. */
void read_by_bpf(struct actor *self)
{
	static __thread struct read_event_bpf *bpf;
	struct events events = {
		.cpu = actor_one_in(self, 2) ? -1 : (int)actor_below(self, get_nprocs_conf()),
		.read_format = PERF_FORMAT_ID,
	};

	bpf = bpf ?: read_event_bpf__open_and_load();
	require(bpf, "loading the BPF program: %s", strerror(errno));
	try_add_event(self, &events);
	if (!events.count)
		return;
	hand_to_bpf(bpf, events.fds[0]);
	do {
		for (int i = 0; i < BURST; i++, self->done++)
			check_by_bpf(bpf, &events);
		check_event(&events, events.fds[0]);
	} while (next_round(self));
	/* The map's reference is then the last. */
	close(events.fds[0]);
	hand_to_bpf(bpf, -1);
}

/* A series starts over after a pause, so only the form of a value is checked. */
void read_by_sysfs(struct actor *self)
{
	const struct stage_counter *counter = stage_pick(self, TRAIT_TASK);
	char path[PATH_MAX], text[64] = "";
	uint64_t last = 0;
	int fd;

	snprintf(path, sizeof(path), "/sys/class/xpmu/%s/counters/%s/value", counter->device,
		 counter->name);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	require(fd >= 0 && read(fd, text, sizeof(text) - 1) > 0, "%s: %s", path, strerror(errno));
	close(fd);
	if (text[0] != '-')
		check_total("sysfs", counter, &last, strtoull(text, NULL, 10));
	self->done++;
	actor_pause(self, 2 * PAUSE_US);
}
