// SPDX-License-Identifier: GPL-2.0-or-later
/* Unwinders that walk through three hooked frames. It prints all that they see and do. */
#include <execinfo.h>
#include <pthread.h>
#include <signal.h>
#include <stdexcept>
#include <string.h>

#include "calls.h"

enum way { THROW, THREAD_EXIT, BACKTRACE, RETURN_ADDRESS, FAULT };

struct guard {
	const char *name;

	OPAQUE ~guard()
	{
		printf("leaving %s\n", name);
	}
};

int main(int argc, char **argv);

/* Addresses are given from main(), and only within this program. */
static void print_place(void *address)
{
	long offset = (char *)address - (char *)(void *)main;

	printf("at %ld\n", labs(offset) < 1 << 20 ? offset : 0);
}

OPAQUE static int load(const int *from)
{
	return *from;
}

static void throw_fault(int)
{
	throw std::runtime_error("faulted");
}

OPAQUE static void third(way how)
{
	guard held{ "third" };
	void *places[32];

	if (how == THROW)
		throw std::runtime_error("thrown");
	if (how == FAULT)
		load(nullptr);
	if (how == THREAD_EXIT)
		pthread_exit(nullptr);
	for (int i = 0, count = how == BACKTRACE ? backtrace(places, 32) : 0; i < count; i++)
		print_place(places[i]);
	print_place(__builtin_return_address(0));
}

OPAQUE static void second(way how)
{
	guard held{ "second" };

	third(how);
}

OPAQUE static void first(way how)
{
	guard held{ "first" };

	second(how);
}

OPAQUE static void after_catch(const char *what)
{
	puts(what);
	STAY();
}

OPAQUE static void catcher(way how)
{
	try {
		first(how);
	} catch (const std::exception &error) {
		after_catch(error.what());
	}
}

OPAQUE static void *exiting_thread(void *)
{
	first(THREAD_EXIT);
	puts("still here");
	return nullptr;
}

static volatile int is_spinning;

OPAQUE static void spin()
{
	for (;;)
		is_spinning = load((const int *)&is_spinning) | 1;
}

static void *cancelled_thread(void *)
{
	void (*volatile may_throw)() = spin;
	guard held{ "cancelled_thread" };

	// NOLINTNEXTLINE(cert-pos47-c,concurrency-thread-canceltype-asynchronous)
	pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, nullptr);
	may_throw();
	return nullptr;
}

static void cancel_a_thread()
{
	pthread_t thread;

	is_spinning = 0;
	pthread_create(&thread, nullptr, cancelled_thread, nullptr);
	while (!is_spinning)
		sched_yield();
	pthread_cancel(thread);
	pthread_join(thread, nullptr);
}

int main(int argc, char **argv)
{
	pthread_t thread;

	if (argc > 1 && !strcmp(argv[1], "cancel")) {
		cancel_a_thread();
		cancel_a_thread();
		return 0;
	}
	if (argc > 1) {
		signal(SIGSEGV, throw_fault);
		catcher(FAULT);
		return 0;
	}
	for (int i = 0; i < 3; i++)
		catcher(THROW);
	pthread_create(&thread, nullptr, exiting_thread, nullptr);
	pthread_join(thread, nullptr);
	first(BACKTRACE);
	first(RETURN_ADDRESS);
}
