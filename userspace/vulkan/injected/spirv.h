/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the layer reads from and does to SPIR-V. */
#ifndef XPMU_VULKAN_SPIRV_H
#define XPMU_VULKAN_SPIRV_H

#include "objects.h"

struct spirv_facts {
	bool samples;
	bool is_fragment;
};

struct spirv_facts spirv_inspect(const uint32_t *code, size_t size);

/*
 * The same module, but that its fragment shader @name writes magenta to each colour output and does
 * nothing else. The interface stays, so it fits wherever the original did. NULL if it cannot be.
 */
const uint32_t *spirv_simplify(struct arena *arena, const uint32_t *code, size_t *size,
			       const char *name);

#endif
