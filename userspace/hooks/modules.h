/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The files that processes have mapped, each read and planned once. Errors are as in libxpmu. */
#ifndef XPMU_HOOKS_MODULES_H
#define XPMU_HOOKS_MODULES_H

#include "hooks.h"
#include "maps.h"

/* Its functions are hooked. */
#define MODULE_CHOSEN (1U << 0)
/* It is the dynamic loader, or a static program, which may have one inside. */
#define MODULE_LOADER (1U << 1)

/**
 * struct module
 * @public: it is among hooks_modules() if it is MODULE_CHOSEN.
 * @next: of all.
 * @uses: MODULE_* bits. With none, it has no plan.
 * @file: as it was last seen.
 * @loader_function: the one that is called around each change to the libraries, or -1.
 * @search_path: its RUNPATH, or NULL.
 * @was_patched: in some process.
 */
struct module {
	struct hooks_module public;
	struct module *next;
	unsigned int uses;
	struct stat file;
	long loader_function;
	const char *search_path;
	bool was_patched;
};

/**
 * struct modules - zero it, and set the first
 * @options: the user's.
 * @all: newest first.
 * @chosen: oldest first.
 * @nr_functions: the numbers that have been given out.
 * @choice_failed: the last error came from @options->choose.
 */
struct modules {
	const struct hooks_options *options;
	struct module *all;
	struct hooks_module *chosen;
	__u32 nr_functions;
	bool choice_failed;
};

int modules_get(struct modules *modules, const struct maps *maps, const struct mapping *mapping,
		unsigned int uses, struct module **found);

/* Gives the functions of those that were never patched a reason. */
void modules_mark_unpatched(struct modules *modules);

void modules_free(struct modules *modules);

/* The module of the function with this number, or NULL. */
struct module *modules_find(const struct modules *modules, __u32 function);

/* Whether @code maps the module's code. Gives its bias, and the addresses around all of its code. */
bool module_locate(const struct module *module, const struct mapping *code, __u64 *bias,
		   __u64 *start, __u64 *end);

#endif
