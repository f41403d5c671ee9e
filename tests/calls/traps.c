// SPDX-License-Identifier: GPL-2.0-or-later
/* Faults in instructions that patches move. Handlers print where they find them. */
#include <execinfo.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include "calls.h"

#ifdef __aarch64__
#define PC(context) (((ucontext_t *)(context))->uc_mcontext.pc)
#else
#define PC(context) (((ucontext_t *)(context))->uc_mcontext.gregs[REG_RIP])
#endif

#define NR_THREADS 4
#define MAX_PLACES 16

static char handler_stack[128 << 10];
static sigjmp_buf way_out;
static int *page;
/* These stay zero, which no compiler may count on. */
static void *volatile nowhere;
static volatile int zero;

/* Addresses are given from here, and only within this program. */
static long place_of(void *address)
{
	long offset = (char *)address - (char *)(void *)place_of;

	return labs(offset) < 1 << 20 ? offset : 0;
}

static void handle(int number, void (*handler)(int number, siginfo_t *info, void *context))
{
	sigaltstack(&(stack_t){ .ss_sp = handler_stack, .ss_size = sizeof(handler_stack) }, NULL);
	sigaction(number,
		  &(struct sigaction){ .sa_sigaction = handler,
				       .sa_flags = SA_SIGINFO | SA_ONSTACK },
		  NULL);
}

static void print_and_leave(int number, siginfo_t *info, void *context)
{
	void *places[MAX_PLACES];

	printf("signal %d for %ld at %ld:", number, place_of(info->si_addr),
	       place_of((void *)PC(context)));
	for (int i = 0, count = backtrace(places, MAX_PLACES); i < count; i++)
		printf(" %ld", place_of(places[i]));
	putchar('\n');
	siglongjmp(way_out, 1);
}

OPAQUE static int load(const int *from)
{
	return *from;
}

OPAQUE static int load_next(const int *from, int add)
{
	STAY();
	return from[3L * add] + add;
}

OPAQUE static int divide(int whole, int parts)
{
	return whole / parts;
}

OPAQUE static int call_through(int (**table)(void))
{
	return table[0]() + 1;
}

OPAQUE static void bystander(void)
{
	STAY();
}

int scene_traps(long count)
{
	handle(SIGSEGV, print_and_leave);
	handle(SIGFPE, print_and_leave);
	while (count--) {
		if (!sigsetjmp(way_out, 1))
			load(nowhere);
		if (!sigsetjmp(way_out, 1))
			load_next(nowhere, 1);
		if (!sigsetjmp(way_out, 1))
			divide(1, zero);
		if (!sigsetjmp(way_out, 1))
			call_through(nowhere);
		bystander();
	}
	return 0;
}

static void stay(int number, siginfo_t *info, void *context)
{
	(void)number, (void)info, (void)context;
	puts("stuck");
	fflush(stdout);
	for (;;)
		pause();
}

/* It stays in a handler that has interrupted a call, in the middle of what a patch would cover. */
int scene_stuck(long count)
{
	(void)count;
	handle(SIGSEGV, stay);
	return call_through(nowhere);
}

static void unprotect(int number, siginfo_t *info, void *context)
{
	(void)number, (void)info;
	if (!place_of((void *)PC(context)))
		abort();
	mprotect(page, 1, PROT_READ | PROT_WRITE);
}

static void *protect_and_load(void *count)
{
	for (long i = 0; i < *(long *)count; i++) {
		mprotect(page, 1, PROT_NONE);
		if (load(page) + load_next(page, 1) != 1)
			abort();
		bystander();
	}
	return NULL;
}

/* As a garbage collector's barrier does. */
int scene_barrier(long count)
{
	pthread_t threads[NR_THREADS];

	page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	handle(SIGSEGV, unprotect);
	for (int i = 0; i < NR_THREADS; i++)
		pthread_create(&threads[i], NULL, protect_and_load, &count);
	for (int i = 0; i < NR_THREADS; i++)
		pthread_join(threads[i], NULL);
	return 0;
}

OPAQUE static void dive(long depth)
{
	if (depth)
		dive(depth - 1);
	STAY();
}

static void dive_to_the_guard(void)
{
	dive(((char *)__builtin_frame_address(0) - (char *)page - getpagesize()) / 16 - 8);
	puts("came back");
	dive(-1);
}

/* The stack suffices for the first dive, but not for a probe at its bottom. */
int scene_overflow(long count)
{
	size_t size = (1 + count) * getpagesize();
	ucontext_t fibre;

	page = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	mprotect(page, 1, PROT_NONE);
	handle(SIGSEGV, print_and_leave);
	getcontext(&fibre);
	fibre.uc_stack = (stack_t){ .ss_sp = page, .ss_size = size };
	makecontext(&fibre, dive_to_the_guard, 0);
	return sigsetjmp(way_out, 1) ? 0 : setcontext(&fibre);
}
