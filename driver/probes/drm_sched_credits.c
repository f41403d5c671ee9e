// SPDX-License-Identifier: GPL-2.0-only
#include <drm/gpu_scheduler.h>

int probe(struct drm_sched_job *job, struct drm_sched_init_args *args)
{
	return drm_sched_job_init(job, NULL, args->num_rqs, NULL, 0);
}
