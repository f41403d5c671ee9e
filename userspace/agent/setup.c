// SPDX-License-Identifier: GPL-2.0-or-later
/* What a capture's ledgers share: the clock's rate, the counters' events and the recording. */
#include <math.h>
#include <sys/auxv.h>
#include <sys/param.h>
#include <unistd.h>

#ifdef __x86_64__
#include <asm/hwcap2.h>
#endif

#include "driver/model/env.h"
#include "private.h"

/* Two readings are about 50 ns unsure, so the rate is right to about 1 in 40,000. */
#define CLOCK_SPAN_US 2000
#define CLOCK_ATTEMPTS 8

/* The "rdpmc" term of Arm's PMU. Without it, only the kernel can read the counter. */
#define ARM_USER_ACCESS (1ULL << 1)

static void read_both_clocks(__u64 *ticks, __u64 *ns)
{
	__u64 best = XPMU_U64_MAX;

	for (int i = 0; i < CLOCK_ATTEMPTS; i++) {
		__u64 before = xpmu_clock_ns(), reading = agent_ticks();
		__u64 width = xpmu_clock_ns() - before;

		if (i && width >= best)
			continue;
		best = width;
		*ticks = reading;
		*ns = before + width / 2;
	}
}

static int measure_clock(struct ledger_setup *setup)
{
	__u64 ticks, ns;

	read_both_clocks(&setup->base_ticks, &setup->base_ns);
	while (usleep(CLOCK_SPAN_US))
		;
	read_both_clocks(&ticks, &ns);
	if ((__s64)(ticks - setup->base_ticks) <= 0)
		return xpmu_fail(-ENOTSUP,
				 "the CPU's clock stands still, so calls cannot be timed");
	setup->ns_per_tick = (double)(ns - setup->base_ns) / (ticks - setup->base_ticks);
	return 0;
}

/* A pinned event is never multiplexed, since a share of one call's count cannot be scaled. */
static struct perf_event_attr event_of(const struct xpmu_perf_part *part, unsigned int exclude)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = part->type,
		.config = part->config,
		.config1 = part->config1,
		.config2 = part->config2,
		.pinned = true,
		.exclude_user = !!(exclude & XPMU_EXCLUDE_USER),
		.exclude_kernel = !!(exclude & XPMU_EXCLUDE_KERNEL),
		.exclude_hv = !!exclude,
	};

#ifdef __aarch64__
	if (attr.type != PERF_TYPE_SOFTWARE)
		attr.config1 |= ARM_USER_ACCESS;
#endif
	return attr;
}

static void describe_counter(struct ledger_setup *setup, size_t index,
			     const struct xpmu_cpu_counter *counter)
{
	struct profile_counter *described = &setup->profile->counters[index];
	const struct xpmu_perf_event *event = &counter->event;
	unsigned int exclude = event->exclude;

	*described = (struct profile_counter){ .spec = counter->spec };
	described->status = xpmu_perf_probe(event, described->reason);
	if (described->status != XPMU_STATUS_EXACT)
		return;
	described->user_only = described->reason[0];
	if (described->user_only ||
	    xpmu_cpu_event_is_clock(event->parts->type, event->parts->config))
		exclude = XPMU_EXCLUDE_KERNEL;
	if (event->nr_parts > 1 || event->partial) {
		described->status = XPMU_STATUS_ESTIMATED;
		xpmu_set_reason(
			described->reason,
			"only the first type of core counts; keep the program on those with taskset");
	}
	setup->events[index] = event_of(event->parts, exclude);
}

int ledger_setup_create(const struct xpmu_cpu_counter *counters, size_t nr_counters,
			struct profile *profile, struct ledger_setup **created)
{
	struct ledger_setup *setup;
	int error;

	*created = NULL;
	if (nr_counters > PROFILE_MAX_COUNTERS)
		return xpmu_fail(-E2BIG, "at most %d counters can be counted per function",
				 PROFILE_MAX_COUNTERS);
#ifdef __x86_64__
	if (!(getauxval(AT_HWCAP2) & HWCAP2_FSGSBASE))
		return xpmu_fail(-ENOTSUP, "the hooks need Linux 5.9 and a CPU with FSGSBASE");
#endif
	setup = calloc(1, sizeof(*setup));
	if (!setup)
		return xpmu_no_memory();
	setup->open = calloc(1, sizeof(*setup->open));
	setup->profile = profile;
	profile->nr_counters = nr_counters;
	for (size_t i = 0; i < nr_counters; i++) {
		describe_counter(setup, i, &counters[i]);
		if (setup->events[i].size)
			setup->settings.nr_values = 1 + nr_counters;
	}
	setup->settings.nr_values = MAX(setup->settings.nr_values, 1);
	error = setup->open ? measure_clock(setup) : xpmu_no_memory();
	error = error ?: ledger_measure_costs(setup);
	if (error)
		ledger_setup_free(setup);
	else
		*created = setup;
	return error;
}

void ledger_setup_free(struct ledger_setup *setup)
{
	if (setup)
		free(setup->open);
	free(setup);
}

const struct perf_event_attr *ledger_setup_event(const struct ledger_setup *setup, size_t index)
{
	return index < PROFILE_MAX_COUNTERS && setup->events[index].size ? &setup->events[index] :
									   NULL;
}

int ledger_setup_record(struct ledger_setup *setup, struct recording *recording)
{
	if (recording->buffer_bytes > RECORDING_MAX_BUFFER)
		return xpmu_fail(-E2BIG, "a thread's buffer can have at most %llu MiB",
				 RECORDING_MAX_BUFFER >> 20);
	setup->recording = recording;
	setup->settings.max_chunks = MAX(recording->buffer_bytes / sizeof(struct agent_chunk), 2);
	setup->settings.slower_than = ceil(recording->slower_than_ns / setup->ns_per_tick);
	return ledger_measure_costs(setup);
}

int ledger_setup_add_trigger(struct ledger_setup *setup, __u32 function)
{
	if (setup->nr_triggers == RECORDING_MAX_TRIGGERS)
		return xpmu_fail(-E2BIG, "the name fits more than %d functions",
				 RECORDING_MAX_TRIGGERS);
	for (struct ledger *ledger = *setup->open; ledger; ledger = ledger->next) {
		ledger->header->triggers[setup->nr_triggers] = function;
		__atomic_store_n(&ledger->header->nr_triggers, setup->nr_triggers + 1,
				 __ATOMIC_RELEASE);
	}
	setup->triggers[setup->nr_triggers++] = function;
	return 0;
}

bool ledger_setup_has_caught(const struct ledger_setup *setup)
{
	for (const struct ledger *ledger = *setup->open; ledger; ledger = ledger->next) {
		if (ledger_has_caught(ledger))
			return true;
	}
	return setup->recording && setup->recording->nr_calls;
}
