// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A step ends in a forced SIGTRAP, which would unblock that signal and reset its handler if the
 * thread had it blocked. So it is unblocked for steps, and the program gets its own mask back for
 * whatever could see it: system calls and handlers. Neither of those is stepped.
 */
#include <elf.h>
#include <stddef.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "guard.h"
#include "userspace/hooks/proc.h"

#define POLL_US 50000
#define SYSCALL_STOP (SIGTRAP | 0x80)
#define MASK_OF(signal) (1ULL << ((signal)-1))

/* What an interrupted system call holds until the kernel has dealt with the signal. */
#define FIRST_RESTART 512
#define LAST_RESTART 516

enum stop {
	STOP_TRAP,
	STOP_SYSCALL,
	STOP_SIGNAL,
	STOP_DONE,
};

static volatile sig_atomic_t is_time_to_poll;

static void on_alarm(int signal)
{
	(void)signal;
	is_time_to_poll = 1;
}

enum thread_stop thread_end(struct thread *thread, enum itrace_outcome outcome)
{
	thread->outcome = outcome;
	return THREAD_DONE;
}

static bool move_regset(const struct thread *thread, int request, int type, void *buffer,
			size_t size)
{
	return !ptrace(request, thread->tid, (long)type, &(struct iovec){ buffer, size });
}

static bool read_regset(int type, void *buffer, size_t size, void *thread)
{
	return move_regset(thread, PTRACE_GETREGSET, type, buffer, size);
}

static bool move_registers(struct thread *thread, int request)
{
	return move_regset(thread, request, NT_PRSTATUS, &thread->state.regs,
			   sizeof(thread->state.regs));
}

#ifdef __aarch64__
/* For user space, on all four bytes. The lowest bit enables it. */
#define BREAKPOINT_CONTROL (2U << 1 | 0xfU << 5)

static bool set_breakpoints(struct thread *thread, const __u64 *addresses, size_t count, bool on)
{
	struct {
		__u64 info;
		struct {
			__u64 address;
			__u64 control;
		} slots[THREAD_MAX_BREAKPOINTS];
	} debug = {};

	for (size_t i = 0; i < count; i++) {
		debug.slots[i].address = addresses[i];
		debug.slots[i].control = BREAKPOINT_CONTROL | on;
	}
	return move_regset(thread, PTRACE_SETREGSET, NT_ARM_HW_BREAK, &debug,
			   sizeof(debug.info) + count * sizeof(*debug.slots));
}

/* At a system call's stop, the kernel shows in x7 which of the two it is. */
static void read_registers_after_syscall(struct thread *thread)
{
	__u64 x7 = thread->state.regs.regs[7];

	move_registers(thread, PTRACE_GETREGSET);
	thread->state.regs.regs[7] = x7;
}

static void hide_trap_flag(struct thread *thread, bool was_pushed)
{
	(void)thread;
	(void)was_pushed;
}
#else
#define TRAP_FLAG 0x100
#define DEBUG_CONTROL 7

static bool set_debug_register(const struct thread *thread, size_t index, __u64 value)
{
	return !ptrace(PTRACE_POKEUSER, thread->tid,
		       offsetof(struct user, u_debugreg) + index * sizeof(value), value);
}

static bool set_breakpoints(struct thread *thread, const __u64 *addresses, size_t count, bool on)
{
	__u64 control = 0;

	for (size_t i = 0; on && i < count; i++) {
		if (!set_debug_register(thread, i, addresses[i]))
			return false;
		control |= 1U << 2 * i;
	}
	return set_debug_register(thread, DEBUG_CONTROL, control);
}

static void read_registers_after_syscall(struct thread *thread)
{
	move_registers(thread, PTRACE_GETREGSET);
}

/* The kernel hides the flag, but not from pushf, and it disowns the flag at a popf. */
static void hide_trap_flag(struct thread *thread, bool was_pushed)
{
	struct user_regs_struct *regs = &thread->state.regs;
	__u16 flags;

	if (regs->eflags & TRAP_FLAG) {
		regs->eflags &= ~TRAP_FLAG;
		move_registers(thread, PTRACE_SETREGSET);
	}
	if (!was_pushed || pread(thread->memory_fd, &flags, 2, (off_t)regs->rsp) != 2)
		return;
	flags &= ~TRAP_FLAG;
	if (pwrite(thread->memory_fd, &flags, 2, (off_t)regs->rsp) != 2)
		thread->is_asked = true;
}
#endif

static __u64 signal_set(const struct thread *thread, const char *key)
{
	char value[32];

	return proc_field(thread->tid, "status", key, value, sizeof(value)) ?
		       strtoull(value, NULL, 16) :
		       0;
}

static __u64 deliverable_signals(const struct thread *thread)
{
	return (signal_set(thread, "SigPnd") | signal_set(thread, "ShdPnd")) &
	       ~signal_set(thread, "SigBlk");
}

static void open_trap(struct thread *thread)
{
	__u64 mask = 0;

	if (thread->has_open_trap)
		return;
	ptrace(PTRACE_GETSIGMASK, thread->tid, sizeof(mask), &mask);
	if (mask & MASK_OF(SIGTRAP)) {
		/* Setting the mask would end that of epoll_pwait() before its signal came. */
		if (!thread->signal && (long)REGS_RESULT(&thread->state.regs) == -EINTR &&
		    deliverable_signals(thread))
			return;
		mask &= ~MASK_OF(SIGTRAP);
		thread->blocks_trap = !ptrace(PTRACE_SETSIGMASK, thread->tid, sizeof(mask), &mask);
	}
	thread->has_open_trap = true;
}

static void give_mask_back(struct thread *thread)
{
	__u64 mask;

	if (thread->blocks_trap && !ptrace(PTRACE_GETSIGMASK, thread->tid, sizeof(mask), &mask)) {
		mask |= MASK_OF(SIGTRAP);
		ptrace(PTRACE_SETSIGMASK, thread->tid, sizeof(mask), &mask);
	}
	thread->blocks_trap = false;
	thread->has_open_trap = false;
}

static void poll_caller(struct thread *thread)
{
	if (!is_time_to_poll)
		return;
	is_time_to_poll = 0;
	thread->is_asked = thread->is_asked || thread->should_stop(thread->data);
}

static enum stop end_with(struct thread *thread, enum itrace_outcome outcome)
{
	thread_end(thread, outcome);
	return STOP_DONE;
}

/* Returns the stop's code, or -1 if it has died. Without WEXITED, a zombie is no child. */
static int await(struct thread *thread)
{
	siginfo_t info;

	while (waitid(P_PID, thread->tid, &info, WSTOPPED | __WALL)) {
		if (errno != EINTR)
			return -1;
		poll_caller(thread);
		if (thread->is_asked)
			ptrace(PTRACE_INTERRUPT, thread->tid, 0, 0);
	}
	return info.si_status;
}

static enum stop take_signal(struct thread *thread, int signal)
{
	siginfo_t info = {};

	if (signal == SIGTRAP)
		ptrace(PTRACE_GETSIGINFO, thread->tid, 0, &info);
	/* The third is how a handler's entry is reported, and the last two a system call's end. */
	if (signal == SIGTRAP &&
	    (info.si_code == TRAP_TRACE || info.si_code == TRAP_HWBKPT || info.si_code == SIGTRAP ||
	     (thread->may_be_in_syscall &&
	      (info.si_code == TRAP_BRKPT || (info.si_code == SI_USER && !info.si_pid)))))
		return STOP_TRAP;

	thread->signal = signal;
	if (signal != SIGTRAP || !thread->blocks_trap || info.si_code > 0)
		return STOP_SIGNAL;
	xpmu_set_error("the thread was sent a SIGTRAP that it blocks");
	return end_with(thread, ITRACE_FAILED);
}

static enum stop resume(struct thread *thread, int request)
{
	int code;

	poll_caller(thread);
	if (thread->is_asked)
		return end_with(thread, ITRACE_INTERRUPTED);
	ptrace(request, thread->tid, 0, (long)thread->signal);
	thread->signal = 0;

	/* A step's own signal can still be queued at an event, and must not outlast the tracer. */
	while ((code = await(thread)) >> 8 == PTRACE_EVENT_STOP) {
		bool is_suspended = (code & 0xff) != SIGTRAP && !thread->is_asked;

		if (thread->is_asked && !(deliverable_signals(thread) & MASK_OF(SIGTRAP)))
			return end_with(thread, ITRACE_INTERRUPTED);
		ptrace(is_suspended ? PTRACE_LISTEN : request, thread->tid, 0, 0);
	}
	if (code < 0) {
		thread->is_gone = true;
		return end_with(thread, ITRACE_THREAD_ENDED);
	}
	return code == SYSCALL_STOP ? STOP_SYSCALL : take_signal(thread, code);
}

static struct __ptrace_syscall_info syscall_info(const struct thread *thread)
{
	struct __ptrace_syscall_info info = {};

	ptrace(PTRACE_GET_SYSCALL_INFO, thread->tid, sizeof(info), &info);
	return info;
}

/* A handler is no part of the call. And a timer's, if stepped, would leave no time for the call. */
static enum thread_stop run_handler(struct thread *thread)
{
	__u64 interrupted_sp = REGS_SP(&thread->state.regs), frame;
	bool is_returning = false;
	enum stop stop;

	thread->nr_handlers++;
	if (resume(thread, PTRACE_SINGLESTEP) == STOP_DONE)
		return THREAD_DONE;
	frame = syscall_info(thread).stack_pointer + CPU_CALL_PUSH;

	while ((stop = resume(thread, PTRACE_SYSCALL)) != STOP_DONE) {
		struct __ptrace_syscall_info info = syscall_info(thread);

		if (stop != STOP_SYSCALL)
			continue;
		if (is_returning) {
			read_registers_after_syscall(thread);
			return THREAD_SIGNALLED;
		}
		/* The second is for a handler with a stack of its own, above the thread's. */
		if (info.stack_pointer > frame ||
		    (frame > interrupted_sp && info.stack_pointer <= interrupted_sp))
			return thread_end(thread, ITRACE_HANDLER_LEFT);
		is_returning = info.op == PTRACE_SYSCALL_INFO_ENTRY &&
			       info.entry.nr == SYS_rt_sigreturn && info.stack_pointer == frame;
	}
	return THREAD_DONE;
}

/* A signal without a handler goes along with the next move. */
static enum thread_stop settle(struct thread *thread, enum stop stop, bool has_pushed_flags)
{
	if (stop == STOP_DONE)
		return THREAD_DONE;
	move_registers(thread, PTRACE_GETREGSET);
	hide_trap_flag(thread, has_pushed_flags && stop == STOP_TRAP);
	if (stop != STOP_SIGNAL)
		return THREAD_ARRIVED;

	give_mask_back(thread);
	return proc_has_signal(thread->tid, "SigCgt", thread->signal) ? run_handler(thread) :
									THREAD_SIGNALLED;
}

enum thread_stop thread_step(struct thread *thread, const struct cpu_instruction *instruction)
{
	enum stop stop;

	open_trap(thread);
	stop = resume(thread, PTRACE_SINGLESTEP);
	if (stop == STOP_TRAP)
		thread->may_be_in_syscall = false;
	return settle(thread, stop, instruction->traits & CPU_PUSHES_FLAGS);
}

bool thread_run_to(struct thread *thread, const __u64 *addresses, size_t count,
		   enum thread_stop *stop)
{
	bool is_set = set_breakpoints(thread, addresses, count, true);
	enum stop reached = STOP_DONE;

	if (is_set) {
		open_trap(thread);
		reached = resume(thread, PTRACE_CONT);
	}
	set_breakpoints(thread, addresses, count, false);
	*stop = settle(thread, reached, false);
	return is_set;
}

enum thread_stop thread_run_syscall(struct thread *thread, bool *was_entered)
{
	*was_entered = false;
	give_mask_back(thread);
	for (;;) {
		enum stop stop = resume(thread, PTRACE_SYSCALL);
		struct __ptrace_syscall_info info;

		if (stop != STOP_SYSCALL) {
			enum thread_stop settled = settle(thread, stop, false);

			if (settled == THREAD_DONE || !thread->signal)
				return settled;
			continue;
		}
		*was_entered = true;
		info = syscall_info(thread);
		if (info.op == PTRACE_SYSCALL_INFO_EXIT &&
		    (info.exit.rval > -FIRST_RESTART || info.exit.rval < -LAST_RESTART)) {
			read_registers_after_syscall(thread);
			return THREAD_ARRIVED;
		}
	}
}

int thread_set_pc(struct thread *thread, __u64 address)
{
	REGS_PC(&thread->state.regs) = address;
	if (!move_registers(thread, PTRACE_SETREGSET))
		return xpmu_fail(-ESRCH, "cannot move thread %d: %s", thread->tid, strerror(errno));
	return 0;
}

int thread_take(struct thread *thread)
{
	const struct itimerval period = { { 0, POLL_US }, { 0, POLL_US } };
	sigset_t alarm;

	sigemptyset(&alarm);
	sigaddset(&alarm, SIGALRM);
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = on_alarm }, &thread->on_alarm);
	sigprocmask(SIG_UNBLOCK, &alarm, &thread->own_mask);
	setitimer(ITIMER_REAL, &period, NULL);

	thread->state = (struct cpu_state){ .read_regset = read_regset, .data = thread };
	thread->may_be_in_syscall = true;
	thread->memory_fd = proc_open(thread->tid, O_RDWR, "mem");
	if (thread->memory_fd >= 0 &&
	    !ptrace(PTRACE_SETOPTIONS, thread->tid, 0, (long)PTRACE_O_TRACESYSGOOD)) {
		guard_install(thread);
		if (move_registers(thread, PTRACE_GETREGSET))
			return 0;
	}
	return xpmu_fail(-ESRCH, "cannot step thread %d: %s", thread->tid, strerror(errno));
}

void thread_release(struct thread *thread)
{
	setitimer(ITIMER_REAL, &(struct itimerval){}, NULL);
	sigprocmask(SIG_SETMASK, &thread->own_mask, NULL);
	sigaction(SIGALRM, &thread->on_alarm, NULL);

	if (!thread->is_gone && move_registers(thread, PTRACE_GETREGSET))
		hide_trap_flag(thread, false);
	give_mask_back(thread);
	guard_remove(thread);
	/* That fails only if it has been killed. Its process cannot end until it is waited for. */
	if (ptrace(PTRACE_DETACH, thread->tid, 0, (long)thread->signal) && !thread->is_child)
		waitpid(thread->tid, NULL, __WALL);
	if (thread->memory_fd >= 0)
		close(thread->memory_fd);
}
