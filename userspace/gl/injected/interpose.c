// SPDX-License-Identifier: LGPL-2.1-or-later
/* How the program comes to call the layer, and the layer the driver. */
#include <dlfcn.h>
#include <err.h>

#include "entries.h"
#include "tracer_jumps.h"

void *gl_next[GL_NR_ENTRIES];

static __typeof__(dlsym) *find_dlsym(void)
{
	static void *known;

	return known ?: (known = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34"));
}

/* The barrier keeps the layer as the caller, for RTLD_NEXT. */
void *gl_real_dlsym(void *handle, const char *name)
{
	void *found = find_dlsym()(handle, name);

	__asm__ volatile("" ::: "memory");
	return found;
}

void *gl_find_exported(const char *name)
{
	/* Loaded with RTLD_LOCAL, they are out of RTLD_NEXT's reach. */
	static const char *const libraries[] = { "libGL.so.1",	   "libGLX.so.0",
						 "libEGL.so.1",	   "libOpenGL.so.0",
						 "libGLESv2.so.2", "libGLESv1_CM.so.1" };
	void *found = gl_real_dlsym(RTLD_NEXT, name);

	for (size_t i = 0; !found && i < COUNT_OF(libraries); i++) {
		/* It stays open: the program may close it and open it again, at another address. */
		void *library = dlopen(libraries[i], RTLD_LAZY | RTLD_NOLOAD);

		found = library ? gl_real_dlsym(library, name) : NULL;
	}
	dlerror();
	return found;
}

static void *ask_for(enum gl_entry_id asker, const char *name)
{
	void *(*ask)(const char *name) = gl_next[asker];

	if (!ask || &gl_tracer)
		ask = gl_find_exported(gl_entries[asker].name);
	return ask ? ask(name) : NULL;
}

void *gl_find_driver(const char *name)
{
	bool is_egl = name[0] == 'e' || (name[2] != 'X' && gl_current && gl_current->is_egl);

	return gl_find_exported(name) ?:
		       ask_for(is_egl ? ID_eglGetProcAddress : ID_glXGetProcAddressARB, name);
}

void *gl_find_next(enum gl_entry_id id)
{
	const char *name = gl_entries[id].name;

	gl_next[id] = &gl_tracer ? gl_tracer.find(name) : gl_find_driver(name);
	if (!gl_next[id])
		errx(127, "xpmu: %s() was called, but no library has it", name);
	return gl_next[id];
}

void *gl_object_at(const void *address)
{
	Dl_info info;

	return address && dladdr(address, &info) ? info.dli_fbase : NULL;
}

/* Another layer, between this one and the driver, would be sent round in circles. */
static bool is_beneath(const void *caller, enum gl_entry_id id)
{
	void *next = gl_next[id] ?: gl_real_dlsym(RTLD_NEXT, gl_entries[id].name);

	dlerror();
	return next && gl_object_at(next) == gl_object_at(caller);
}

/* Keeps the library at @address loaded, since the layer holds on to its functions. */
static void pin(const void *address)
{
	Dl_info info;

	if (dladdr(address, &info))
		dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
	dlerror();
}

/* GL_NR_ENTRIES if the layer has no such function. */
static enum gl_entry_id find_entry(const char *name)
{
	enum gl_entry_id id = 0;

	while (id < GL_NR_ENTRIES && strcmp(name, gl_entries[id].name))
		id++;
	return id;
}

void *gl_interpose(const char *name, void *found, const void *caller)
{
	enum gl_entry_id id = found ? find_entry(name) : GL_NR_ENTRIES;

	if (id == GL_NR_ENTRIES || (gl_layer.is_idle && id > GL_LAST_WINDOW_ENTRY) ||
	    found == gl_entries[id].own || is_beneath(caller, id))
		return found;
	if (!gl_next[id] && !&gl_tracer) {
		pin(found);
		gl_next[id] = found;
	}
	return gl_entries[id].own;
}

static __attribute__((noinline)) void *look_up(void *handle, const char *name, const void *caller)
{
	void *found, *own;

	if (&gl_tracer && gl_tracer.owns(caller))
		return handle == RTLD_NEXT ? gl_find_exported(name) : gl_real_dlsym(handle, name);
	found = gl_real_dlsym(handle, name);
	if (!found)
		return NULL;
	/* That the layer exports a function must not make it seem that GL has it. */
	if (gl_object_at(found) == gl_object_at(gl_next))
		return gl_find_exported(name) ? found : NULL;
	if (!&gl_tracer)
		return gl_interpose(name, found, caller);
	own = gl_real_dlsym(RTLD_DEFAULT, name);
	dlerror();
	return gl_object_at(own) == gl_object_at(gl_next) ? own : found;
}

static bool is_intercepted(const void *handle, const char *name, const void *caller)
{
	const char *rest = name + (name[0] == 'e');

	if (rest[0] != 'g' || rest[1] != 'l' || rest[2] < 'A' || rest[2] > 'Z')
		return false;
	if (&gl_tracer)
		return handle != RTLD_NEXT || gl_tracer.owns(caller);
	return handle != RTLD_NEXT && find_entry(name) != GL_NR_ENTRIES;
}

/*
 * What RTLD_NEXT and RTLD_DEFAULT mean depends on dlsym()'s return address, so other lookups must
 * be passed on by a jump.
 */
void *dlsym(void *restrict handle, const char *restrict name)
{
	const void *caller = __builtin_return_address(0);

	if (is_intercepted(handle, name, caller))
		return look_up(handle, name, caller);
	GL_JUMP find_dlsym()(handle, name);
}
