// SPDX-License-Identifier: GPL-2.0-or-later
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "fake_gpu.h"
#include "test.h"

struct fake_gpu fake_gpus[3];
_Atomic int fake_discoveries;

static const struct xpmu_counter_desc counters[] = {
	[FAKE_JOBS] = { .name = "jobs" },
	[FAKE_NARROW] = { .name = "narrow", .max = FAKE_NARROW_MAX, .max_rate = 1100000 },
	[FAKE_CLOCK] = { .name = "clock", .unit = "MHz", .kind = XPMU_KIND_GAUGE },
	[FAKE_ENERGY] = { .name = "energy", .unit = "J", .scale = -3 },
	[FAKE_ABSENT] = { .name = "absent", .unsupported = true },
	[FAKE_OWN_JOBS] = { .name = "own_jobs", .scope = XPMU_SCOPE_TASK },
};

static int fake_start(void *priv, char *reason)
{
	struct fake_gpu *gpu = priv;
	sigset_t blocked;

	pthread_sigmask(SIG_BLOCK, NULL, &blocked);
	if (!sigismember(&blocked, SIGINT) || !sigismember(&blocked, SIGALRM))
		gpu->saw_open_signal = true;
	gpu->starts++;
	snprintf(reason, XPMU_TEXT_SIZE, "somebody else owns it");
	return gpu->start_error;
}

static void fake_stop(void *priv)
{
	((struct fake_gpu *)priv)->stops++;
}

static int fake_read(void *priv, struct xpmu_batch *batch)
{
	struct fake_gpu *gpu = priv;

	while (gpu->hangs)
		usleep(1000);
	gpu->raw[FAKE_NARROW] = batch->now_ns / XPMU_NS_PER_US % (FAKE_NARROW_MAX + 1);
	for (unsigned int i = 0; i < batch->count; i++) {
		batch->readings[i].raw = gpu->raw[batch->readings[i].counter];
		batch->readings[i].status = gpu->status;
	}
	gpu->reads++;
	return gpu->read_error;
}

static void fake_release(void *priv)
{
	struct fake_gpu *gpu = priv;

	while (gpu->release_hangs)
		usleep(1000);
	gpu->releases++;
}

static int fake_open_task(void *priv, const struct xpmu_target *target, void **task_priv,
			  char *reason)
{
	struct fake_gpu *gpu = priv;

	(void)reason;
	gpu->open_tasks++;
	gpu->target = target->pid;
	*task_priv = gpu;
	return 0;
}

static void fake_close_task(void *task_priv)
{
	((struct fake_gpu *)task_priv)->open_tasks--;
}

static void fake_discover(struct xpmu_discovery *discovery)
{
	static const struct xpmu_source_ops ops = { fake_start, fake_stop, fake_read, NULL };

	fake_discoveries++;
	for (unsigned int i = 0; i < XPMU_COUNT(fake_gpus); i++) {
		struct xpmu_user_device device = {
			.source = {
				.id = { .driver = "sim" },
				.ops = &ops,
				.counters = counters,
				.nr_counters = FAKE_COUNTERS,
				.flags = XPMU_DEVICE_SIMULATED,
				.refresh_ns = fake_gpus[i].refresh_ns ?: XPMU_MAX_REFRESH_NS,
			},
			.priv = &fake_gpus[i],
			.release = fake_release,
			.open_task = fake_open_task,
			.close_task = fake_close_task,
		};

		snprintf(device.source.id.gpu, XPMU_NAME_SIZE, "gpu%u", i);
		snprintf(device.source.id.model, XPMU_NAME_SIZE, i < 2 ? "listed" : "unlisted");
		xpmu_discovery_add(discovery, &device);
	}
}

struct xpmu_context *fake_context(__u64 flags)
{
	static const struct xpmu_provider provider = { .name = "sim", .discover = fake_discover };
	static const struct xpmu_provider *const providers[] = { &provider, NULL };
	struct xpmu_context_options options = { .size = sizeof(options), .flags = flags };
	struct xpmu_context *context;

	/* The fuzzer has no Check runner, which a passing assertion needs. */
	if (xpmu_context_open(&options, &context))
		ck_abort_msg("%s", xpmu_error());
	xpmu_context_set_providers(context, providers);
	return context;
}
