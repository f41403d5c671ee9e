// SPDX-License-Identifier: GPL-2.0-or-later
/* Fibres that yield inside hooked functions. */
#include <pthread.h>
#include <signal.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unistd.h>

#include "calls.h"

#define STACK_SIZE (64 << 10)
#define NR_YIELDS 3
#define SLICE_US 100

struct fibre {
	ucontext_t context;
	ucontext_t *scheduler;
	long sum;
	char stack[STACK_SIZE];
};

static struct fibre *fibres;
static long work_us;

OPAQUE static void yield(struct fibre *fibre)
{
	swapcontext(&fibre->context, fibre->scheduler);
	STAY();
}

OPAQUE static void after_yield(struct fibre *fibre, int turn)
{
	if (work_us)
		burn_us(work_us);
	fibre->sum += turn + 1;
}

OPAQUE static void job(struct fibre *fibre)
{
	for (int turn = 0; turn < NR_YIELDS; turn++) {
		/* The second switch has no hooked wrapper whose return would tell of it. */
		if (turn == 1)
			swapcontext(&fibre->context, fibre->scheduler);
		else
			yield(fibre);
		after_yield(fibre, turn);
	}
	STAY();
}

OPAQUE static void jump_to_job(struct fibre *fibre)
{
	job(fibre);
}

OPAQUE static void start_job(struct fibre *fibre)
{
	jump_to_job(fibre);
}

OPAQUE static void fibre_main(int index)
{
	start_job(&fibres[index]);
	setcontext(fibres[index].scheduler);
}

OPAQUE static void *run_turn(void *fibre)
{
	ucontext_t here;

	((struct fibre *)fibre)->scheduler = &here;
	swapcontext(&here, &((struct fibre *)fibre)->context);
	((struct fibre *)fibre)->scheduler = NULL;
	return NULL;
}

OPAQUE static void make_fibre(int index)
{
	struct fibre *fibre = &fibres[index];

	getcontext(&fibre->context);
	fibre->context.uc_stack = (stack_t){ .ss_sp = fibre->stack, .ss_size = STACK_SIZE };
	makecontext(&fibre->context, (void (*)(void))fibre_main, 1, index);
}

OPAQUE static void last_turn(void)
{
	run_turn(fibres);
	STAY();
}

/* Every other turn of the last fibre is on a new thread. */
static int run_fibres(long count, long pause_us)
{
	long sum = 0;

	fibres = calloc(count, sizeof(*fibres));
	if (!fibres)
		return 1;
	for (long i = 0; i < count; i++)
		make_fibre(i);
	for (int turn = 0; turn <= NR_YIELDS; turn++) {
		pthread_t thread;

		for (long i = 0; i < count - turn % 2; i++)
			run_turn(&fibres[i]);
		if (turn % 2 && !pthread_create(&thread, NULL, run_turn, &fibres[count - 1]))
			pthread_join(thread, NULL);
		usleep(pause_us);
	}
	for (long i = 0; i < count; i++)
		sum += fibres[i].sum;
	printf("%ld\n", sum);
	free(fibres);
	return 0;
}

int scene_fibres(long count)
{
	work_us = 2000;
	return run_fibres(count, 150000);
}

int scene_many_fibres(long count)
{
	return run_fibres(count, 0);
}

int scene_last_turn(long count)
{
	fibres = calloc(count, sizeof(*fibres));
	if (!fibres)
		return 1;
	make_fibre(0);
	for (int turn = 0; turn < NR_YIELDS; turn++)
		run_turn(fibres);
	last_turn();
	free(fibres);
	return 0;
}

static struct fibre *running;
static volatile sig_atomic_t is_over;

static void preempt(int number)
{
	if (number == SIGTERM)
		is_over = 1;
	else
		// NOLINTNEXTLINE(bugprone-signal-handler,cert-sig30-c): it is the test
		swapcontext(&running->context, running->scheduler);
}

OPAQUE static long triple(long value)
{
	STAY();
	return 3 * value + 1;
}

static void compute_for_ever(void)
{
	sigset_t none = {};

	sigprocmask(SIG_SETMASK, &none, NULL);
	for (long i = 0;; i++) {
		if (triple(i) != 3 * i + 1)
			abort();
	}
}

/* Prints its process id, and has a timer take fibres off the CPU in turn until SIGTERM. */
int scene_preempted(long count)
{
	sigset_t alarm = {};

	sigaddset(&alarm, SIGALRM);
	sigprocmask(SIG_BLOCK, &alarm, NULL);
	signal(SIGALRM, preempt);
	signal(SIGTERM, preempt);
	fibres = calloc(count, sizeof(*fibres));
	for (long i = 0; fibres && i < count; i++) {
		make_fibre(i);
		makecontext(&fibres[i].context, compute_for_ever, 0);
	}
	/* The last round shows whether each can still go on. */
	for (long turn = 0, nr_left = count; fibres && nr_left; turn++, nr_left -= is_over) {
		if (turn == count)
			dprintf(STDOUT_FILENO, "%d\n", getpid());
		running = &fibres[turn % count];
		setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = SLICE_US }, NULL);
		run_turn(running);
	}
	return puts("done") < 0;
}
