// SPDX-License-Identifier: GPL-2.0-or-later
/* Unwinders that walk through three hooked frames. It prints all that they see and do. */
#include <execinfo.h>
#include <pthread.h>
#include <stdexcept>

#include "calls.h"

enum way { THROW, THREAD_EXIT, BACKTRACE, RETURN_ADDRESS };

struct guard {
	const char *name;

	OPAQUE ~guard()
	{
		printf("leaving %s\n", name);
	}
};

int main();

/* Addresses are given from main(), and only within this program. */
static void print_place(void *address)
{
	long offset = (char *)address - (char *)(void *)main;

	printf("at %ld\n", labs(offset) < 1 << 20 ? offset : 0);
}

OPAQUE static void third(way how)
{
	guard held{ "third" };
	void *places[32];

	if (how == THROW)
		throw std::runtime_error("thrown");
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

OPAQUE static void catcher()
{
	try {
		first(THROW);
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

int main()
{
	pthread_t thread;

	for (int i = 0; i < 3; i++)
		catcher();
	pthread_create(&thread, nullptr, exiting_thread, nullptr);
	pthread_join(thread, nullptr);
	first(BACKTRACE);
	first(RETURN_ADDRESS);
}
