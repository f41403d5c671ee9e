// SPDX-License-Identifier: GPL-2.0-or-later
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "stress.h"

atomic_bool stress_is_over;
atomic_ulong stress_nr_injected;

unsigned long stress_setting(const char *name, unsigned long otherwise)
{
	const char *text = getenv(name);

	return text ? strtoul(text, NULL, 0) : otherwise;
}

void actor_enter(struct actor *self, unsigned int number)
{
	unsigned long seed = stress_setting("STRESS_SEED", 1);

	self->random[0] = number;
	self->random[1] = seed;
	self->random[2] = seed >> 16;
	self->nth_fd = open("/proc/thread-self/fail-nth", O_RDWR | O_CLOEXEC);
}

unsigned int actor_below(struct actor *self, unsigned int limit)
{
	return erand48(self->random) * limit;
}

void actor_pause(struct actor *self, unsigned int most_us)
{
	usleep(actor_below(self, most_us));
}

void actor_arm(struct actor *self, unsigned int nth)
{
	char text[16];
	int length = snprintf(text, sizeof(text), "%u", nth);

	/* A fault that is still due may strike this very write. */
	while (self->nth_fd >= 0 && write(self->nth_fd, text, length) < 0)
		;
}

bool actor_disarm(struct actor *self)
{
	char left;
	bool struck = pread(self->nth_fd, &left, 1, 0) == 1 && left == '0';

	actor_arm(self, 0);
	stress_nr_injected += struck;
	return struck;
}
