// SPDX-License-Identifier: GPL-2.0-or-later
#include "guard.h"

#ifdef __x86_64__
#include <stddef.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include "userspace/hooks/remote.h"

#define HAS_RESTORER 0x04000000

/* As rt_sigaction() takes it. */
struct action {
	__u64 handler;
	__u64 flags;
	__u64 restorer;
	__u64 mask;
};

/* The handler's page starts with these, and its code follows. */
struct actions {
	struct action guard;
	struct action original;
};

/* A trap of the program's own is raised again under the original action. */
asm(".pushsection .rodata\n"
    /* Link-time optimisation may put their users into another file. */
    ".globl guard_code, guard_restorer, guard_end\n"
    "guard_code:\n"
    "	movl 8(%rsi), %eax\n"
    "	cmpl $2, %eax\n" /* TRAP_TRACE */
    "	je 1f\n"
    "	cmpl $4, %eax\n" /* TRAP_HWBKPT */
    "	je 1f\n"
    "	leaq guard_code - 32(%rip), %rsi\n"
    "	xorl %edx, %edx\n"
    "	movl $8, %r10d\n"
    "	movl $13, %eax\n" /* rt_sigaction */
    "	syscall\n"
    "	movl %edi, %esi\n"
    "	movl $186, %eax\n" /* gettid */
    "	syscall\n"
    "	movl %eax, %edi\n"
    "	movl $200, %eax\n" /* tkill */
    "	syscall\n"
    "	ret\n"
    "1:	andl $~0x100, 176(%rdx)\n" /* The trap flag, which a popf can have left. */
    "	ret\n"
    "guard_restorer:\n"
    "	movl $15, %eax\n" /* rt_sigreturn */
    "	syscall\n"
    "guard_end:\n"
    ".popsection");

extern const __u8 guard_code[], guard_restorer[], guard_end[];

_Static_assert(offsetof(siginfo_t, si_code) == 8 && TRAP_TRACE == 2 && TRAP_HWBKPT == 4 &&
		       offsetof(ucontext_t, uc_mcontext.gregs[REG_EFL]) == 176 &&
		       sizeof(struct action) == 32,
	       "the handler has these numbers");

static int begin(const struct thread *thread, struct tracee *tracee, struct remote *remote)
{
	struct maps maps = {};
	int error = maps_read(thread->tid, &maps);

	if (!error)
		error = remote_begin(remote, tracee, thread->memory_fd,
				     remote_find_site(&maps, thread->memory_fd, 0));
	maps_free(&maps);
	return error;
}

static int write_page(const struct thread *thread, __u64 page)
{
	__u64 code = page + sizeof(struct actions);
	const struct actions actions = {
		.guard = { code, SA_SIGINFO | SA_ONSTACK | SA_RESTART | HAS_RESTORER,
			   code + (guard_restorer - guard_code), 0 },
		.original.handler = proc_has_signal(thread->tid, "SigIgn", SIGTRAP) ?
					    (__u64)SIG_IGN :
					    (__u64)SIG_DFL,
	};

	return memory_write(thread->memory_fd, page, &actions, sizeof(actions)) ?:
		       memory_write(thread->memory_fd, code, guard_code, guard_end - guard_code);
}

void guard_install(struct thread *thread)
{
	struct tracee tracee = { .tid = thread->tid, .stop = TRACEE_PAUSED };
	struct remote remote;
	long page;

	if (proc_has_signal(thread->tid, "SigCgt", SIGTRAP) || begin(thread, &tracee, &remote))
		return;
	page = remote_call(&remote, mmap, 0, getpagesize(), PROT_READ | PROT_EXEC,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1);
	if (page > 0 && !write_page(thread, page) &&
	    !remote_call(&remote, rt_sigaction, SIGTRAP, page, 0, sizeof(__u64)))
		thread->guard = page;
	remote_end(&remote);
}

static int pause_thread(struct tracee *tracee)
{
	int error;

	do {
		tracee_resume(tracee, true);
		error = tracee_await(tracee);
		if (!error)
			restart_at_stop(tracee);
	} while (!error && tracee->stop != TRACEE_PAUSED);
	return error;
}

/* The program may have set an action of its own meanwhile. */
static void restore_action(const struct thread *thread, struct remote *remote)
{
	const struct system_call query = { SYS_rt_sigaction, { SIGTRAP, 0, 0, sizeof(__u64) } };
	struct action action;

	if (!remote_fetch(remote, "rt_sigaction", query, 2, &action, sizeof(action)) &&
	    action.handler == thread->guard + sizeof(struct actions))
		remote_call(remote, rt_sigaction, SIGTRAP,
			    thread->guard + offsetof(struct actions, original), 0, sizeof(__u64));
}

void guard_remove(struct thread *thread)
{
	struct tracee tracee = { .tid = thread->tid,
				 .stop = TRACEE_SIGNALLED,
				 .signal = thread->signal };
	struct remote remote;

	if (!thread->guard || thread->is_gone)
		return;
	thread->signal = 0;
	if (!pause_thread(&tracee) && !begin(thread, &tracee, &remote)) {
		restore_action(thread, &remote);
		remote_end(&remote);
	}
	/* The waits can have taken one that told of the command's end. */
	kill(getpid(), SIGCHLD);
}
#else
void guard_install(struct thread *thread)
{
	(void)thread;
}

void guard_remove(struct thread *thread)
{
	(void)thread;
}
#endif
