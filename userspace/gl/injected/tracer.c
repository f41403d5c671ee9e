// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Puts apitrace between the layer and the driver. It has one tracer for GLX and one for EGL, and
 * which a program needs shows only as it runs. So this build of the layer exports every GL function
 * as a jump, and loads a tracer when the program first calls its window system. Processes that never
 * do, such as wrapper scripts, are left alone.
 */
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "entries.h"
#include "tracer_jumps.h"

static struct {
	void *handle, *base;
	bool is_missing;
} tracers[2];

static bool uses_egl;

static bool owns(const void *address)
{
	void *base = gl_object_at(address);

	return base && (base == tracers[0].base || base == tracers[1].base);
}

/* After the tracer has closed its file, a destructor's GL call would make it start another. */
static void discard_the_rest(void)
{
	setenv("TRACE_FILE", "/dev/null", true);
}

static void *load(bool is_egl)
{
	static const char *const folders[] = { "/usr/$LIB", "/usr/local/lib", "/usr/lib" };
	const char *api = is_egl ? "egl" : "glx", *folder = getenv(GL_TRACE_FOLDER_ENVIRONMENT);
	GL_LOCKED;
	void *handle = tracers[is_egl].handle, *(*harmless)(void);
	char path[PATH_MAX];

	if (handle || !folder || tracers[is_egl].is_missing)
		return handle;
	atexit(discard_the_rest);
	for (size_t i = 0; !handle && i < COUNT_OF(folders); i++) {
		snprintf(path, sizeof(path), "%s/apitrace/wrappers/%strace.so", folders[i], api);
		handle = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
	}
	/* A 32-bit launcher must get to start its game. If this is the game, xpmu finds no trace. */
	tracers[is_egl].is_missing = !handle;
	if (!handle)
		return NULL;
	harmless = gl_real_dlsym(handle, is_egl ? "eglGetCurrentContext" : "glXGetCurrentContext");
	tracers[is_egl].handle = handle;
	tracers[is_egl].base = gl_object_at(harmless);
	/* The first call opens the file. */
	snprintf(path, sizeof(path), "%s/%d-%s.trace", folder, getpid(), api);
	setenv("TRACE_FILE", path, true);
	harmless();
	unsetenv("TRACE_FILE");
	return handle;
}

static void *find_in(void *tracer, const char *name)
{
	void *found = tracer ? gl_real_dlsym(tracer, name) : NULL;

	dlerror();
	return found;
}

void *gl_tracer_find(const char *name)
{
	bool is_egl = name[0] == 'e';
	void *tracer = is_egl || name[2] == 'X' ? load(is_egl) : tracers[uses_egl].handle;

	return find_in(tracer, name) ?: gl_find_driver(name);
}

static void choose(bool is_egl)
{
	static bool has_chosen;

	if (has_chosen && is_egl == uses_egl)
		return;
	has_chosen = true;
	uses_egl = is_egl;
	for (const struct gl_jump *jump = gl_jumps; jump->name; jump++)
		*jump->to = gl_tracer_find(jump->name) ?: *jump->to;
	for (enum gl_entry_id id = 0; id < GL_NR_ENTRIES; id++) {
		if (gl_entries[id].name[0] == 'g' && gl_entries[id].name[2] != 'X')
			gl_next[id] = NULL;
	}
}

const struct gl_tracer gl_tracer = { gl_tracer_find, choose, owns };
