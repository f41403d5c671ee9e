// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Keeps a stack of bracketed calls for each thread, and reads counters at their ends.
 *
 * BPF can read only the current CPU's events. A device's total is the same on each, but for an
 * offset. A thread's own total is the CPU's plus a base, which moves at each context switch.
 * Its switches and migrations are counted there, and are all base.
 *
 * A function that leaves by a tail jump returns from code that has no probes. The first time, its
 * bracket ends at the jump, and the recorder is asked for a probe at the return address.
 *
 * Tasks are known by their addresses alone, so the kernel needs no type information.
 * Loops are unrolled, since Linux 6.1 refuses one that the compiler closes by falling through.
 */
#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>
#include <stdbool.h>

#include "probe_maps.h"

/* Places in struct pt_regs. */
#ifdef TARGET_aarch64
#define LINK_REGISTER 30
#define STACK_POINTER 31
#define PROGRAM_COUNTER 32
#else
#define PROGRAM_COUNTER 16
#define STACK_POINTER 19
#endif

#define MAX_ERRNO 4095
#define MAX_TASKS 65536
#define MAX_RESUMPTIONS 4096
#define READ_ATTEMPTS 2

const volatile __u32 nr_columns;
const volatile __u32 nr_device_columns;
const volatile struct probe_shortcuts shortcuts;
/* The recorder's PID namespace, unless that is the first. */
const volatile __u64 namespace_device;
const volatile __u64 namespace_inode;

__u64 lost;
/* Written since the recorder was last woken. A race only shifts the next time. */
__u64 quiet_bytes;
/* The recorder takes the open calls out of the map. */
volatile bool is_stopped;

/**
 * struct thread
 * @depth: how many calls it is in.
 * @is_reading: its bases have to be kept up even so.
 * @nr_switches: tells a probe that it was preempted.
 * @is_away: the last switch that was seen took it off its CPU.
 * @cpu: where that switch was.
 * @nr_failures: how often a base could not be kept up.
 * @failed: a bit for each column where that has happened.
 * @bases: see above.
 * @now: room for a probe's reading.
 */
struct thread {
	__u32 depth;
	volatile __u32 is_reading;
	volatile __u32 nr_switches;
	volatile __u32 is_away;
	__u32 cpu;
	__u32 nr_failures;
	__u64 failed;
	__u64 bases[PROBE_MAX_COLUMNS];
	struct probe_reading now;
};

#define SPARSE_MAP(name, key_type, value_type, size)  \
	struct {                                      \
		__uint(type, BPF_MAP_TYPE_HASH);      \
		__uint(map_flags, BPF_F_NO_PREALLOC); \
		__uint(max_entries, size);            \
		__type(key, key_type);                \
		__type(value, value_type);            \
	} name SEC(".maps")

/* Those that were there when the probes came. Their descendants go straight into threads. */
SPARSE_MAP(processes, __u32, __u32, MAX_TASKS);
SPARSE_MAP(threads, __u64, struct thread, MAX_TASKS);
SPARSE_MAP(calls, struct probe_call_key, struct probe_call, MAX_TASKS);
/* The recorder sets the value to 1 once there is a probe. */
SPARSE_MAP(resumptions, struct probe_resumption, __u32, MAX_RESUMPTIONS);

/* CPU after CPU. */
struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(key_size, sizeof(int));
	__uint(value_size, sizeof(int));
} events SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__type(key, __u32);
	__type(value, struct probe_cpu);
} cpus SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, PROBE_RING_BYTES);
} records SEC(".maps");

/* The keys that are new in resumptions. */
struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, MAX_RESUMPTIONS * 32);
} requests SEC(".maps");

static const union {
	struct thread thread;
	struct probe_call call;
} blank;

static __always_inline struct bpf_pidns_info current_ids(void)
{
	__u64 both = bpf_get_current_pid_tgid();
	struct bpf_pidns_info ids;

	if (!namespace_inode)
		return (struct bpf_pidns_info){ .pid = both, .tgid = both >> 32 };
	/* Zero, for a task of another namespace. */
	bpf_get_ns_current_pid_tgid(namespace_device, namespace_inode, &ids, sizeof(ids));
	return ids;
}

static __always_inline bool is_in_known_process(void)
{
	__u32 process = current_ids().tgid;

	return bpf_map_lookup_elem(&processes, &process);
}

static __always_inline void *find_or_add(void *map, const void *key)
{
	void *value = bpf_map_lookup_elem(map, key);

	if (value)
		return value;
	bpf_map_update_elem(map, key, &blank, BPF_NOEXIST);
	value = bpf_map_lookup_elem(map, key);
	if (!value)
		__sync_fetch_and_add(&lost, 1);
	return value;
}

/* Without a branch, since the verifier would follow both ways for each column. */
static __always_inline __u64 is_error(__u64 total)
{
	return (total & ~(total + MAX_ERRNO)) >> 63;
}

static __always_inline __u64 read_column(__u32 cpu, __u32 column, __u64 time_ns)
{
	if (shortcuts.clocks >> column & 1)
		return time_ns;
	if ((shortcuts.switches | shortcuts.migrations) >> column & 1)
		return 0;
	if (shortcuts.unsupported >> column & 1)
		return -MAX_ERRNO;
	return bpf_perf_event_read(&events, cpu * nr_columns + column);
}

/* The kernel does not promise to run a program at every switch, and one that is missed spoils the bases. */
static __always_inline void expect_away(struct thread *thread, bool is_away)
{
	if (thread->is_away == is_away)
		return;
	thread->is_away = is_away;
	thread->failed |= ~0ULL << nr_device_columns;
	thread->nr_failures++;
}

static __always_inline void take_reading(struct thread *thread)
{
	struct probe_reading *now = &thread->now;
	__u32 cpu = bpf_get_smp_processor_id();
	const struct probe_cpu *own = bpf_map_lookup_elem(&cpus, &cpu);

	if (!own)
		return;
	now->cpu = cpu;
#pragma unroll
	for (int attempt = 0; attempt < READ_ATTEMPTS; attempt++) {
		__u32 nr_switches = thread->nr_switches;

		expect_away(thread, false);
		now->time_ns = bpf_ktime_get_ns();
		now->failed = 0;
		now->nr_failures = thread->nr_failures;
#pragma unroll PROBE_MAX_COLUMNS
		for (__u32 i = 0; i < PROBE_MAX_COLUMNS && i < nr_columns; i++) {
			__u64 total = read_column(now->cpu, i, now->time_ns);

			now->failed |= is_error(total) << i;
			now->totals[i] = total + (i < nr_device_columns ? own->offsets[i] :
									  thread->bases[i]);
		}
		if (thread->nr_switches == nr_switches)
			return;
	}
	now->failed = ~0ULL;
}

static __always_inline __u64 inexact_on(__u32 cpu)
{
	const struct probe_cpu *own = bpf_map_lookup_elem(&cpus, &cpu);

	return own ? own->inexact : 0;
}

static __always_inline void end_call(struct probe_call *call, const struct thread *thread,
				     enum probe_state state)
{
	const struct probe_reading *start = &call->start, *now = &thread->now;
	struct probe_record *record = &call->record;

	record->state = state;
	record->end_ns = now->time_ns;
	record->measured = ~(start->failed | now->failed);
	if (start->nr_failures != now->nr_failures)
		record->measured &= ~thread->failed;
	record->inexact = start->cpu == now->cpu ? 0 :
						   inexact_on(start->cpu) | inexact_on(now->cpu);
#pragma unroll PROBE_MAX_COLUMNS
	for (__u32 i = 0; i < PROBE_MAX_COLUMNS && i < nr_columns; i++)
		record->counts[i] = now->totals[i] - start->totals[i];
}

/* The recorder also looks by itself, so waking it is for a ring that fills. */
static __always_inline void pop_call(struct probe_call *call, struct thread *thread)
{
	__u64 size = __builtin_offsetof(struct probe_record, counts) + nr_columns * sizeof(__u64);
	__u64 bytes = quiet_bytes + size;
	bool wakes = bytes >= PROBE_RING_BYTES / 8;

	quiet_bytes = wakes ? 0 : bytes;
	if (bpf_ringbuf_output(&records, &call->record, size,
			       wakes ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP))
		__sync_fetch_and_add(&lost, 1);
	call->record.state = PROBE_UNUSED;
	thread->depth--;
}

static __always_inline struct probe_call *top_call(__u64 task, const struct thread *thread)
{
	struct probe_call_key key = { task, thread->depth - 1 };

	return thread->depth ? bpf_map_lookup_elem(&calls, &key) : NULL;
}

/*
 * A probe at @address ends the calls whose stack pointers are below its own, and those that resume
 * there. An entry also ends those at its own level, but for the ones that jumped to it.
 */
struct unwinding {
	__u64 task;
	__u64 address;
	__u64 stack_pointer;
	__u64 return_address;
	__u32 function;
	bool is_entry;
	struct thread *thread;
	enum probe_state state;
};

static __always_inline bool has_ended(const struct probe_call *call, const struct unwinding *at)
{
	if (call->stack_pointer != at->stack_pointer)
		return call->stack_pointer < at->stack_pointer;
	if (!at->is_entry)
		return call->resumption && call->resumption == at->address;
	return !call->resumption || call->resumption != at->return_address ||
	       call->record.function == at->function;
}

static long unwind_one(__u32 index, void *data)
{
	const struct unwinding *unwinding = data;
	struct probe_call *call = top_call(unwinding->task, unwinding->thread);

	if (!call || !has_ended(call, unwinding))
		return 1;
	if (call->record.state == PROBE_OPEN)
		end_call(call, unwinding->thread,
			 call->resumption && call->resumption == unwinding->address ?
				 PROBE_COMPLETE :
				 unwinding->state);
	pop_call(call, unwinding->thread);
	return 0;
}

/* Returns the innermost call that is left. */
static __always_inline struct probe_call *unwind(struct unwinding unwinding)
{
	struct probe_call *call = top_call(unwinding.task, unwinding.thread);

	if (!call || !has_ended(call, &unwinding))
		return call;
	bpf_loop(PROBE_MAX_DEPTH, unwind_one, &unwinding, 0);
	return top_call(unwinding.task, unwinding.thread);
}

/* Once for each level of a thread's stack, which lasts until it ends or runs another program. */
static __always_inline void identify(struct probe_record *record)
{
	struct bpf_pidns_info ids = current_ids();

	record->process = ids.tgid;
	record->thread = ids.pid ?: (__u32)bpf_get_current_pid_tgid();
	bpf_get_current_comm(record->thread_name, sizeof(record->thread_name));
}

static __always_inline struct probe_call *push_call(__u64 task, struct thread *thread,
						    __u32 function, __u64 stack_pointer)
{
	struct probe_call_key key = { task, thread->depth };
	const struct probe_reading *now = &thread->now;
	struct probe_call *call;

	if (thread->depth >= PROBE_MAX_DEPTH) {
		__sync_fetch_and_add(&lost, 1);
		return NULL;
	}
	call = find_or_add(&calls, &key);
	if (!call)
		return NULL;
	call->stack_pointer = stack_pointer;
	call->resumption = 0;
	__builtin_memcpy(&call->start, now, __builtin_offsetof(struct probe_reading, totals));
#pragma unroll PROBE_MAX_COLUMNS
	for (__u32 i = 0; i < PROBE_MAX_COLUMNS && i < nr_columns; i++)
		call->start.totals[i] = now->totals[i];
	call->record.start_ns = now->time_ns;
	call->record.function = function;
	call->record.depth = thread->depth++;
	if (!call->record.thread)
		identify(&call->record);
	call->record.state = PROBE_OPEN;
	return call;
}

/* Only where a function has no frame. */
static __always_inline __u64 return_address_of(const __u64 *registers)
{
#ifdef LINK_REGISTER
	return registers[LINK_REGISTER];
#else
	__u64 address;

	bpf_probe_read_user(&address, sizeof(address), (void *)registers[STACK_POINTER]);
	return address;
#endif
}

/* Returns whether there is a probe at @address. */
static __always_inline bool await_resumption(struct probe_call *call, __u64 address)
{
	struct probe_resumption key = { address, call->record.process, call->record.function };
	const __u32 *is_probed = bpf_map_lookup_elem(&resumptions, &key);

	if (!is_probed && !bpf_map_update_elem(&resumptions, &key, &blank, BPF_NOEXIST))
		bpf_ringbuf_output(&requests, &key, sizeof(key), 0);
	if (!is_probed || !*is_probed)
		return false;
	call->resumption = address;
	call->record.state = PROBE_OPEN;
	return true;
}

static __always_inline void leave(struct probe_call *call, struct thread *thread,
				  const __u64 *registers, __u64 roles)
{
	if ((roles & PROBE_JUMP) && await_resumption(call, return_address_of(registers)))
		return;
	end_call(call, thread, roles & PROBE_JUMP ? PROBE_JUMPED : PROBE_COMPLETE);
	if (roles & PROBE_EXIT)
		pop_call(call, thread);
}

/* A function leaves with the stack pointer that it came with, and its callees' are lower. */
SEC("uprobe")
int at_site(__u64 *registers)
{
	__u64 cookie = bpf_get_attach_cookie(registers), task = bpf_get_current_task();
	struct thread *thread = bpf_map_lookup_elem(&threads, &task);
	__u64 stack_pointer = registers[STACK_POINTER];
	__u32 function = cookie >> PROBE_FUNCTION_SHIFT;
	struct probe_call *call;

	if (!thread && is_in_known_process())
		thread = find_or_add(&threads, &task);
	if (!thread || is_stopped)
		return 0;
	thread->is_reading = true;
	take_reading(thread);
	call = unwind((struct unwinding){
		.task = task,
		.address = registers[PROGRAM_COUNTER],
		.stack_pointer = stack_pointer,
		.return_address =
			(cookie & PROBE_ENTRY) && thread->depth ? return_address_of(registers) : 0,
		.function = function,
		.is_entry = cookie & PROBE_ENTRY,
		.thread = thread,
		.state = PROBE_UNWOUND,
	});
	if (cookie & PROBE_ENTRY)
		call = push_call(task, thread, function, stack_pointer);
	if ((cookie & (PROBE_EXIT | PROBE_JUMP)) && call && call->stack_pointer == stack_pointer &&
	    call->record.function == function)
		leave(call, thread, registers, cookie);
	thread->is_reading = false;
	return 0;
}

static __always_inline void move_bases(__u64 task, bool leaves)
{
	struct thread *thread = bpf_map_lookup_elem(&threads, &task);
	__u64 failed = 0, time_ns, has_moved;
	__u32 cpu;

	if (!thread || (!thread->depth && !thread->is_reading))
		return;
	expect_away(thread, !leaves);
	thread->is_away = leaves;
	cpu = bpf_get_smp_processor_id();
	has_moved = !leaves && cpu != thread->cpu;
	thread->cpu = cpu;
	time_ns = bpf_ktime_get_ns();
#pragma unroll PROBE_MAX_COLUMNS
	for (__u32 i = 0; i < PROBE_MAX_COLUMNS && i < nr_columns; i++) {
		__u64 total;

		if (i < nr_device_columns || (shortcuts.unsupported >> i & 1))
			continue;
		if (shortcuts.switches >> i & 1)
			thread->bases[i] += leaves;
		if (shortcuts.migrations >> i & 1)
			thread->bases[i] += has_moved;
		total = read_column(cpu, i, time_ns);
		failed |= is_error(total) << i;
		thread->bases[i] += leaves ? total : -total;
	}
	thread->failed |= failed;
	thread->nr_failures += !!failed;
	thread->nr_switches++;
}

SEC("raw_tp/sched_switch")
int at_switch(struct bpf_raw_tracepoint_args *context)
{
	move_bases(context->args[1], true);
	move_bases(context->args[2], false);
	return 0;
}

SEC("raw_tp/sched_process_fork")
int at_fork(struct bpf_raw_tracepoint_args *context)
{
	__u64 parent = context->args[0], child = context->args[1];

	if (bpf_map_lookup_elem(&threads, &parent) || is_in_known_process())
		find_or_add(&threads, &child);
	return 0;
}

static long forget_call(__u32 depth, void *task)
{
	struct probe_call_key key = { *(__u64 *)task, depth };

	return bpf_map_delete_elem(&calls, &key) != 0;
}

static __always_inline void end_program(__u64 task)
{
	struct thread *thread = bpf_map_lookup_elem(&threads, &task);

	if (!thread || is_stopped)
		return;
	if (thread->depth) {
		take_reading(thread);
		unwind((struct unwinding){ .task = task,
					   .stack_pointer = ~0ULL,
					   .thread = thread,
					   .state = PROBE_UNFINISHED });
	}
	bpf_loop(PROBE_MAX_DEPTH, forget_call, &task, 0);
}

SEC("raw_tp/sched_process_exec")
int at_exec(void *context)
{
	end_program(bpf_get_current_task());
	return 0;
}

SEC("raw_tp/sched_process_exit")
int at_exit(void *context)
{
	__u64 task = bpf_get_current_task();

	end_program(task);
	bpf_map_delete_elem(&threads, &task);
	return 0;
}

char licence[] SEC("license") = "GPL";
