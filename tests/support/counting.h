/* SPDX-License-Identifier: GPL-2.0-or-later */
/* CPU counters by either route, so that one test covers both, and work of a known size. */
#ifndef XPMU_TESTS_COUNTING_H
#define XPMU_TESTS_COUNTING_H

#include "tests/support/raw.h"
#include "tests/support/sim.h"
#include "userspace/lib/cpu/cpu.h"

#define COUNTING_MAX 16

/* A loop test's index. */
enum route {
	ROUTE_IOCTL,
	ROUTE_IN_PROCESS,
	NR_ROUTES
};

struct counting {
	unsigned int count;
	__u64 values[COUNTING_MAX];
	__u8 statuses[COUNTING_MAX];
	struct xpmu_detail details[COUNTING_MAX];
	struct xpmu_perf_set *set;
	struct raw_session session;
};

/*
 * @names are separated by spaces. In process, a name that starts with "+" is in group 1. Returns 0
 * or a negative errno.
 */
int counting_try(struct counting *counting, enum route route, const char *names, pid_t pid,
		 unsigned int flags);
#define counting_open(...) ck_assert_int_eq(counting_try(__VA_ARGS__), 0)

/* Returns the first counter's value. */
__u64 counting_read(struct counting *counting);
void counting_close(struct counting *counting);

/* The page faults in one call of take_faults(), and more than a test takes on the side. */
#define FAULTS 1000ULL
#define STRAY_FAULTS 500

void take_faults(void);

/* Reads, and checks that the first counter holds the page faults of so many such calls. */
#define assert_faults(counting, calls)                                     \
	do {                                                               \
		__u64 faults = counting_read(counting);                    \
		ck_assert_uint_ge(faults, FAULTS *(calls));                \
		ck_assert_uint_lt(faults, FAULTS *(calls) + STRAY_FAULTS); \
	} while (0)

/* A child process that calls @work each time it is told to. It ends with the test. */
struct worker {
	pid_t pid;
	int socket;
};

/* Returns once the child has called @prepare, unless that is NULL. */
struct worker worker_start(void (*prepare)(void), void (*work)(void));
/* Returns once @work has returned, or the child has ended. */
void worker_run(const struct worker *worker);
void worker_stop(const struct worker *worker);

void run_on_cpu(int cpu);
void set_cpu_online(int cpu, bool online);

#endif
