// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads this CPU's perf event, as a tracing program would at a probe. */
#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(key_size, sizeof(int));
	__uint(value_size, sizeof(int));
} events SEC(".maps");

/* Some 6.12 stable kernels do not offer bpf_perf_event_read_value(), which takes the same path. */
SEC("raw_tp")
int read_event(void *context)
{
	return bpf_perf_event_read(&events, BPF_F_CURRENT_CPU);
}

char licence[] SEC("license") = "GPL";
