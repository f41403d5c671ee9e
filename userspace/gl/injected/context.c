// SPDX-License-Identifier: LGPL-2.1-or-later
/* The program's contexts. The layer's GL objects go when their context or its sharers do. */
#include <err.h>
#include <utlist.h>

#include "effects.h"

struct gl_layer gl_layer = { .lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP };
__thread struct gl_context *gl_current;

static struct gl_context *contexts;
static pthread_t first_thread;

static struct gl_context *find(void *handle)
{
	struct gl_context *context;

	LL_SEARCH_SCALAR(contexts, context, handle, handle);
	return context;
}

static void release(struct gl_context *context)
{
	struct gl_share *share = context->share;

	if (context->is_bound || !context->is_destroyed)
		return;
	if (!--share->users) {
		gl_lists_free(share);
		gl_programs_free(share);
		gl_textures_free(share);
		gl_targets_free(share);
		free(share);
	}
	for (size_t i = 0; i < COUNT_OF(context->queries); i++)
		free(context->queries[i].names);
	LL_DELETE(contexts, context);
	free(context);
}

void gl_context_destroyed(void *handle)
{
	GL_LOCKED;
	struct gl_context *context = handle ? find(handle) : NULL;

	if (context) {
		context->is_destroyed = true;
		release(context);
	}
}

static struct gl_context *add(void *handle, void *share_handle, bool is_egl)
{
	struct gl_context *context = calloc(1, sizeof(*context));
	struct gl_context *sharer = share_handle ? find(share_handle) : NULL;
	struct gl_share *share = sharer ? sharer->share : calloc(1, sizeof(*share));

	if (!context || !share)
		errx(1, "xpmu: out of memory");
	*context = (struct gl_context){ .handle = handle, .share = share, .is_egl = is_egl };
	share->users++;
	LL_PREPEND(contexts, context);
	return context;
}

void gl_context_created(void *handle, void *share_handle, bool is_egl)
{
	GL_LOCKED;

	/* eglTerminate() ends contexts without a word, and their handles come again. */
	gl_context_destroyed(handle);
	add(handle, share_handle, is_egl);
	gl_replay_context_created();
}

void gl_context_leaving(void)
{
	GL_LOCKED;

	if (gl_current && !gl_layer.is_idle) {
		gl_sampling_release();
		gl_textures_restore();
		gl_targets_settle(false);
		gl_targets_changing();
		gl_pass_collect();
	}
}

static bool has_back_buffer(const struct gl_context *context)
{
	__typeof__(eglQuerySurface) *query;
	EGLint only_of_pbuffers = -1;

	if (!context->surface)
		return false;
	if (!context->is_egl)
		return context->is_es || gl_get(GL_DOUBLEBUFFER);
	query = DRIVER(eglQuerySurface);
	query(context->display, (EGLSurface)context->surface, EGL_LARGEST_PBUFFER,
	      &only_of_pbuffers);
	return only_of_pbuffers == -1;
}

void gl_context_entered(void *handle, bool is_egl, void *display, unsigned long surface)
{
	GL_LOCKED;
	struct gl_context *context = handle ? find(handle) ?: add(handle, NULL, is_egl) : NULL;
	bool is_new_surface;

	/* Letting go of one API's context leaves the other's alone. */
	if (!context && gl_current && gl_current->is_egl != is_egl)
		return;
	if (gl_current && gl_current != context) {
		gl_current->is_bound = false;
		release(gl_current);
	}
	gl_current = context;
	if (!context)
		return;
	if (&gl_tracer)
		gl_tracer.choose(is_egl);
	is_new_surface = !context->is_known || (surface && surface != context->surface);
	first_thread = first_thread ?: pthread_self();
	gl_layer.has_threads |= !pthread_equal(first_thread, pthread_self());
	context->is_bound = true;
	context->display = display;
	context->surface = surface;
	if (!context->is_known)
		gl_device_learn();
	if (is_new_surface) {
		context->width = 0;
		/* These would be a framebuffer object's. */
		if (!gl_bound_framebuffer(GL_DRAW_FRAMEBUFFER)) {
			context->has_back_buffer = has_back_buffer(context);
			context->surface_samples = surface ? gl_get(GL_SAMPLES) : 0;
		}
	}
	if (!gl_layer.welcome)
		gl_frame_start();
}

void gl_context_find_size(void)
{
	struct gl_context *context = gl_current;

	if (context->width || !context->surface)
		return;
	if (context->is_egl) {
		__typeof__(eglQuerySurface) *query = DRIVER(eglQuerySurface);

		query(context->display, (EGLSurface)context->surface, EGL_WIDTH, &context->width);
		query(context->display, (EGLSurface)context->surface, EGL_HEIGHT, &context->height);
	} else {
		__typeof__(glXQueryDrawable) *query = DRIVER(glXQueryDrawable);

		query(context->display, context->surface, GLX_WIDTH, (GLuint *)&context->width);
		query(context->display, context->surface, GLX_HEIGHT, (GLuint *)&context->height);
	}
}
