// SPDX-License-Identifier: GPL-2.0-only
#include <linux/perf_event.h>

u64 probe(struct perf_event_context *context)
{
	return context->time.time;
}
