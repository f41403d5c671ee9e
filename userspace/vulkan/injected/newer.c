// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Commands that are newer than the layer's headers. The loader asks for all that it knows, and a
 * program records few of them. So each gets a stand-in that passes it on, and spoils only that tape.
 */
#include <stdio.h>

#include "tape.h"

/* More than any command has, in the integer registers, in the others and on the stack. */
#define EIGHT(type, x) \
	type x##0, type x##1, type x##2, type x##3, type x##4, type x##5, type x##6, type x##7
#define PARAMETERS VkCommandBuffer handle, EIGHT(uint64_t, a), EIGHT(uint64_t, b), EIGHT(double, c)
#define VALUES handle, EIGHT(, a), EIGHT(, b), EIGHT(, c)

static __attribute__((noinline)) VkResult pass_on(PARAMETERS, unsigned int slot)
{
	struct command_buffer *buffer = command_buffer_of(handle);
	const struct newer_command *command = &buffer->device->newer[slot];
	VkResult result = ((VkResult(*)(PARAMETERS))command->next)(VALUES);

	if (buffer->tape) {
		buffer->tape->foreign = command->name;
		buffer->tape->is_newer = true;
	}
	return result;
}

/* clang-format off */
#define UNITS(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7)
#define EIGHTS(X, n) UNITS(X, n##0) UNITS(X, n##1) UNITS(X, n##2) UNITS(X, n##3) \
	UNITS(X, n##4) UNITS(X, n##5) UNITS(X, n##6) UNITS(X, n##7)
/* In octal, from 0000 to 0177. */
#define SLOTS(X) EIGHTS(X, 00) EIGHTS(X, 01)
/* clang-format on */

/* Without the barrier it could jump, and write over arguments that its caller never passed. */
#define DEFINE_STAND_IN(slot)                                  \
	static VkResult VKAPI_CALL stand_in_##slot(PARAMETERS) \
	{                                                      \
		VkResult result = pass_on(VALUES, slot);       \
                                                               \
		__asm__ volatile("" ::: "memory");             \
		return result;                                 \
	}
#define STAND_IN(slot) stand_in_##slot,

SLOTS(DEFINE_STAND_IN)

static void *const stand_ins[MAX_NEWER_COMMANDS] = { SLOTS(STAND_IN) };

PFN_vkVoidFunction newer_hook(struct device *device, const char *name, PFN_vkVoidFunction next)
{
	LOCKED;

	for (size_t i = 0; i < MAX_NEWER_COMMANDS; i++) {
		struct newer_command *command = &device->newer[i];

		if (!command->next) {
			snprintf(command->name, sizeof(command->name), "%s", name);
			command->next = next;
		}
		if (!strncmp(command->name, name, sizeof(command->name) - 1))
			return stand_ins[i];
	}
	device->has_unwatched = true;
	return next;
}
