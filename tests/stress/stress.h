/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The parts of the kernel stress, which tests/guest/test_stress.c runs. See docs/stress.md. */
#ifndef XPMU_TESTS_STRESS_H
#define XPMU_TESTS_STRESS_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "driver/model/env.h"
#include "tests/support/raw.h"
#include "tests/support/sim.h"

/* Unlike ck_assert(), this makes no system call when it passes. */
#define require(condition, ...)                    \
	do {                                       \
		if (!(condition))                  \
			ck_abort_msg(__VA_ARGS__); \
	} while (0)

/**
 * struct actor - a thread that does one thing over and over
 * @name: for the summary, which adds up the actors of one name.
 * @act: does it once.
 * @random: the state of its own generator.
 * @nth_fd: its fail-nth file; -1 if the kernel injects no faults.
 * @thread: runs it.
 * @done: what it has got through, in its own unit.
 */
struct actor {
	const char *name;
	void (*act)(struct actor *self);
	unsigned short random[3];
	int nth_fd;
	pthread_t thread;
	atomic_ulong done;
};

extern atomic_bool stress_is_over;
extern atomic_ulong stress_nr_injected;

/* actor.c */

/* The number in the environment variable @name. */
unsigned long stress_setting(const char *name, unsigned long otherwise);
/* Makes the calling thread the actor with this @number. */
void actor_enter(struct actor *self, unsigned int number);
unsigned int actor_below(struct actor *self, unsigned int limit);
void actor_pause(struct actor *self, unsigned int most_us);
/* Fails the @nth allocation or user copy of this thread from now on, if the kernel can. */
void actor_arm(struct actor *self, unsigned int nth);
/* Returns whether one failed. */
bool actor_disarm(struct actor *self);

#define actor_one_in(self, odds) (!actor_below(self, odds))
#define actor_pick(self, array) ((array)[actor_below(self, XPMU_COUNT(array))])

/* stage.c: the devices. */

/* Every read of a stepping counter adds this, so any total is a multiple of it. */
#define STAGE_STEP 0x100000001ULL
#define STAGE_NR_SIMS 4
#define STAGE_MAX_COUNTERS 64

/* The same in two places of one sample. */
#define TRAIT_STEADY (1U << 0)
/* Counts in STAGE_STEP. */
#define TRAIT_STEPS (1U << 1)
/* Counts no more than the nanoseconds that pass. */
#define TRAIT_CLOCK (1U << 2)
#define TRAIT_GAUGE (1U << 3)
#define TRAIT_TASK (1U << 4)
#define TRAIT_BANKED (1U << 5)

struct stage_counter {
	char device[XPMU_DEVICE_NAME_SIZE];
	const char *name;
	unsigned int traits;
	struct xpmu_request request;
	/* Of its PMU; 0 if it has none. */
	unsigned int perf_type;
};

extern struct stage_counter stage_counters[STAGE_MAX_COUNTERS];
extern unsigned int stage_nr_counters;

/* Makes sim_@number, in the folder gpu@number. */
void stage_add_sim(unsigned int number);
void stage_add_counter(const char *device, const char *name, unsigned int traits);
const struct stage_counter *stage_pick(struct actor *self, unsigned int unwanted_traits);
/* Writes to the file that @format names. Returns 0, or a negative errno. */
__attribute__((format(printf, 2, 3))) int stage_write(const char *text, const char *format, ...);

/* readers.c: each opens some counters, checks what it reads for a while, and closes them. */

void read_by_perf(struct actor *self);
void read_by_ioctl(struct actor *self);
void read_by_mmap(struct actor *self);
void read_by_bpf(struct actor *self);
void read_by_sysfs(struct actor *self);

/* upsets.c: each breaks something, waits, and mends it. */

/* Read-locked, it keeps offline CPUs from coming back. */
extern pthread_rwlock_t cpu_return_lock;

void toggle_counter(struct actor *self);
void change_mode(struct actor *self);
void offline_cpu(struct actor *self);
void unplug_provider(struct actor *self);
void fault_provider(struct actor *self);
void kill_daemon(struct actor *self);
void start_daemon(void);
void end_daemon(void);
void online_cpus(void);

/* ioctls.c: generated calls. */

void call_as_reader(struct actor *self);
/* Feeds liar_0 with nonsense, which the readers then have to get in good order. */
void call_as_supplier(struct actor *self);
void start_liar(void);
void end_liar(void);

#endif
