// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads this CPU's perf event, as a tracing program would at a probe. */
#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(key_size, sizeof(int));
	__uint(value_size, sizeof(int));
} events SEC(".maps");

/* All 64 bits, where the program's result has 32. */
__u64 last_read;

/* Some 6.12 stable kernels do not offer bpf_perf_event_read_value(), which takes the same path. */
SEC("raw_tp")
int read_event(void *context)
{
	last_read = bpf_perf_event_read(&events, BPF_F_CURRENT_CPU);
	return last_read;
}

char licence[] SEC("license") = "GPL";
