// SPDX-License-Identifier: GPL-2.0-or-later
#include "fuzz.h"
#include "userspace/vulkan/injected/spirv.h"

/* In place of the layer's own, which would bring all of it along. */
void *arena_copy(struct arena *arena __attribute__((unused)), const void *data, size_t size)
{
	void *copy = malloc(size);

	return copy ? memcpy(copy, data, size) : NULL;
}

/* The layer rewrites only what it has found to be a fragment shader. */
void fuzz_spirv(const __u8 *data, size_t size)
{
	const uint32_t *code = (const void *)data, *simple;

	if (!spirv_inspect(code, size).is_fragment)
		return;
	simple = spirv_simplify(NULL, code, &size, "main");
	assert(!simple || spirv_inspect(simple, size).is_fragment);
	free((void *)simple);
}
