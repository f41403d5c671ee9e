// SPDX-License-Identifier: GPL-2.0-or-later
/* Signal handlers, which mostly land inside a probe. Each scene prints the calls that it made. */
#include <execinfo.h>
#include <poll.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/time.h>
#include <time.h>

#include "calls.h"

#define PERIOD_US 300
#define MAX_PLACES 16
#define HANDLER_STACK_SIZE (128 << 10)

static volatile long nr_handled;
static sigjmp_buf way_out;

OPAQUE static void interrupted(void)
{
	STAY();
}

OPAQUE static void in_handler(void)
{
	nr_handled++;
}

OPAQUE static void handler(int number)
{
	(void)number;
	in_handler();
	STAY();
}

OPAQUE static void jumping_handler(int number)
{
	(void)number;
	in_handler();
	siglongjmp(way_out, 1);
}

static void set_timer(long us)
{
	setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = us }, NULL);
}

int scene_signals(long count)
{
	long nr_calls = 0;

	signal(SIGALRM, handler);
	for (long i = 0; i < count; i++) {
		set_timer(PERIOD_US);
		for (; nr_handled == i; nr_calls++)
			interrupted();
	}
	printf("%ld\n", nr_calls);
	return 0;
}

static void *sampled_caller;
static long nr_whole;

static void take_sample(int number, siginfo_t *info, void *context)
{
	void *places[MAX_PLACES];

	(void)number, (void)context;
	for (int i = backtrace(places, MAX_PLACES); i--;)
		nr_whole += places[i] == sampled_caller && info->si_code == SI_KERNEL;
	nr_handled++;
}

/* Prints how many of its backtraces reach its caller. */
int scene_samples(long count)
{
	sampled_caller = __builtin_return_address(0);
	backtrace(&(void *){ NULL }, 1);
	sigaction(SIGPROF,
		  &(struct sigaction){ .sa_sigaction = take_sample, .sa_flags = SA_SIGINFO }, NULL);
	for (long i = 0; i < count; i++) {
		setitimer(ITIMER_PROF, &(struct itimerval){ .it_value.tv_usec = PERIOD_US }, NULL);
		while (nr_handled == i)
			interrupted();
	}
	printf("%ld\n", nr_whole);
	return 0;
}

static int nap(long kind, int epoll)
{
	if (kind == 0)
		return nanosleep(&(struct timespec){ .tv_nsec = 1000 }, NULL);
	if (kind == 1)
		return ppoll(NULL, 0, &(struct timespec){ .tv_nsec = 1000 }, NULL);
	return epoll_wait(epoll, &(struct epoll_event){}, 1, 1);
}

/* Prints how many sleeps its samples cut short. */
int scene_sampled_naps(long count)
{
	int epoll = epoll_create1(0);
	long nr_cut = 0;

	signal(SIGPROF, handler);
	for (long i = 0; i < count; i++) {
		setitimer(ITIMER_PROF, &(struct itimerval){ .it_value.tv_usec = PERIOD_US }, NULL);
		while (nr_handled == i) {
			for (int j = 0; j < 2000; j++)
				interrupted();
			nr_cut += nap(i % 3, epoll) < 0;
		}
	}
	printf("%ld\n", nr_cut);
	return 0;
}

static long pile_height;

static void pile_up(int number)
{
	(void)number;
	if (++nr_handled < pile_height)
		set_timer(PERIOD_US);
	while (nr_handled < pile_height)
		interrupted();
}

/* So many handlers interrupt each other. */
int scene_pile_up(long count)
{
	pile_height = count;
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = pile_up, .sa_flags = SA_NODEFER },
		  NULL);
	pile_up(0);
	printf("%ld\n", nr_handled);
	return 0;
}

OPAQUE static void wait_for_signal(void)
{
	set_timer(PERIOD_US);
	for (;;)
		interrupted();
}

OPAQUE static void afterwards(void)
{
	STAY();
}

int scene_handler_jump(long count)
{
	signal(SIGALRM, jumping_handler);
	if (sigsetjmp(way_out, 1))
		afterwards();
	if (nr_handled < count)
		wait_for_signal();
	printf("%ld\n", nr_handled);
	return 0;
}

OPAQUE static void raiser(void)
{
	raise(SIGUSR1);
	afterwards();
	raise(SIGUSR2);
	STAY();
}

static long nr_rounds;

OPAQUE static void *raise_all(void *stack)
{
	sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = HANDLER_STACK_SIZE }, NULL);
	sigsetjmp(way_out, 1);
	if (nr_handled < 2 * nr_rounds)
		raiser();
	STAY();
	return NULL;
}

/* A second thread has its alternate stack on the first one's, which lies above its own. */
int scene_high_handler(long count)
{
	char stack[HANDLER_STACK_SIZE];
	pthread_t thread;

	nr_rounds = count;
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = handler, .sa_flags = SA_ONSTACK },
		  NULL);
	sigaction(SIGUSR2,
		  &(struct sigaction){ .sa_handler = jumping_handler, .sa_flags = SA_ONSTACK },
		  NULL);
	if (pthread_create(&thread, NULL, raise_all, stack) || pthread_join(thread, NULL))
		return 1;
	printf("%ld\n", nr_handled);
	return 0;
}
