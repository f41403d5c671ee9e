/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The OpenGL layer. It is preloaded, links to no GL library, and keeps no copy of the program's
 * state: it asks the driver, changes what an order wants for one draw, and puts it back.
 *
 * gl_layer.lock covers everything that threads share, and is held for the length of a draw that is
 * changed or measured.
 */
#ifndef XPMU_GL_LAYER_H
#define XPMU_GL_LAYER_H

#define GL_GLEXT_PROTOTYPES
#define GLX_GLXEXT_PROTOTYPES
#define EGL_EGLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/gl.h>
#include <GL/glx.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "traces.h"
#include "userspace/frames/injected/labels.h"

/* Of GL ES, whose headers cannot be included beside these. */
#define GL_GPU_DISJOINT_EXT 0x8FBB

#pragma GCC visibility push(hidden)

#define COUNT_OF(array) (sizeof(array) / sizeof(*(array)))
#define HAS_EFFECT(effects, name) (!!((effects)&FRAMES_BIT(FRAMES_##name)))

#define GL_MAX_ERRORS 8

/* The driver's function, which the layer does not see again. */
#define DRIVER_AS(type, name)                                                  \
	({                                                                     \
		static void *known;                                            \
		(__typeof__(type) *)(known ?: (known = gl_find_driver(name))); \
	})
#define DRIVER(name) DRIVER_AS(name, #name)
#define GL(name, ...) DRIVER(gl##name)(__VA_ARGS__)
/* Of a function that GL ES has under a suffix. */
#define GL_OR_ES(name, suffix, ...)                                    \
	(gl_current->is_es ? DRIVER_AS(gl##name, "gl" #name #suffix) : \
			     DRIVER(gl##name))(__VA_ARGS__)

/* What contexts share. Each table belongs to the file of its name. */
struct gl_share {
	unsigned int users;
	struct gl_list *lists;
	struct gl_program *programs;
	struct gl_texture *textures;
	struct gl_copy *copies;
	GLuint tiny_textures[5], simple_stage, next_texture;
	bool a_list_sets_state;
};

/* X(field, GL version, ES version, extensions): any of the three will do. 99 is none. */
#define GL_FEATURES(X)                                                            \
	X(programs, 20, 20, "")                                                   \
	X(assembly_programs, 99, 99, "GL_ARB_fragment_program")                   \
	X(framebuffers, 30, 30, "GL_ARB_framebuffer_object")                      \
	X(version_3, 30, 30, "")                                                  \
	X(pixel_buffers, 21, 30, "")                                              \
	X(multitexture, 13, 10, "")                                               \
	X(level_queries, 10, 31, "")                                              \
	X(samplers, 33, 30, "GL_ARB_sampler_objects")                             \
	X(swizzle, 33, 30, "GL_ARB_texture_swizzle")                              \
	X(uniform_blocks, 31, 30, "")                                             \
	X(layered_targets, 32, 32, "")                                            \
	X(feedback_objects, 40, 30, "GL_ARB_transform_feedback2")                 \
	X(pipelines, 41, 31, "GL_ARB_separate_shader_objects")                    \
	X(resource_queries, 43, 31, "")                                           \
	X(indexed_blending, 30, 32, "")                                           \
	X(conditions, 30, 99, "")                                                 \
	X(viewport_arrays, 41, 99, "GL_ARB_viewport_array GL_OES_viewport_array") \
	X(anisotropy, 46, 99, "GL_EXT_texture_filter_anisotropic")                \
	X(s3tc, 99, 99, "GL_EXT_texture_compression_s3tc")                        \
	X(debug, 43, 32, "GL_KHR_debug")                                          \
	X(timer, 33, 99, "GL_ARB_timer_query GL_EXT_disjoint_timer_query")        \
	X(query_buffers, 44, 99, "GL_ARB_query_buffer_object")                    \
	X(statistics, 46, 99, "GL_ARB_pipeline_statistics_query")                 \
	X(compute, 43, 31, "GL_ARB_compute_shader")                               \
	X(monitors, 99, 99, "GL_AMD_performance_monitor")

#define GL_FEATURE_FIELD(field, ...) bool field;

/* A call that draws, dispatches, clears or copies. */
struct gl_call {
	const char *name;
	enum frames_kind kind;
	/* The buffers that glClear() or a blit names. */
	GLbitfield mask;
	/* The arguments that name framebuffers, where the bound ones are not meant. */
	GLuint *source, *target;
	/* It writes to this texture, and to no framebuffer. */
	GLuint texture;
	/* It is glBegin() or a display list, which cannot just be left out. */
	bool must_be_made;
	/* It is a display list that sets state which effects would change. */
	bool sets_state;
	/* Set by gl_draw_begin(). */
	bool is_dropped;
};

struct gl_context {
	struct gl_context *next;
	void *handle, *display;
	unsigned long surface;
	struct gl_share *share;
	bool is_egl, is_bound, is_destroyed, is_known, is_es, has_fixed_function, has_back_buffer;
	struct {
		GL_FEATURES(GL_FEATURE_FIELD)
	} has;
	/* It draws a batch tile by tile, so a timestamp in the batch tells only of one tile. */
	bool has_tiles;
	GLint surface_samples, timer_bits, nr_viewports, nr_draw_buffers;
	/* Of the surface; 0 until it is asked for, in each frame. */
	int width, height;

	/* Errors of the program's that the layer had to take from the driver. */
	GLenum errors[GL_MAX_ERRORS];
	unsigned int nr_errors, guards;
	bool had_debug_output;

	bool is_in_primitive, is_in_draw, is_conditional;
	struct gl_list *compiling;
	struct frames_labels groups;
	GLuint false_condition, copy_from, copy_to, stand_in, monitor;
	struct gl_queries {
		GLuint *names;
		size_t count, nr_used;
	} queries[8];
};

/**
 * struct gl_layer - the process's state
 * @lock: is recursive, since a debug callback may call GL.
 * @welcome: NULL until the program makes a context.
 * @is_idle: no draw will ever be changed or measured, so calls are only passed on.
 * @is_in_pass: this frame's draws are counted, and get @order.
 * @has_threads: more than one thread has had a context.
 * @order: for this frame.
 * @nr_draws: so far in this frame.
 */
extern struct gl_layer {
	pthread_mutex_t lock;
	const struct frames_welcome *welcome;
	bool is_idle, is_in_pass, has_threads;
	struct frames_order order;
	__u32 nr_draws;
} gl_layer;

extern __thread struct gl_context *gl_current __attribute__((tls_model("initial-exec")));

static inline int gl_lock(void)
{
	return pthread_mutex_lock(&gl_layer.lock);
}

static inline void gl_unlock(const int *unused)
{
	(void)unused;
	pthread_mutex_unlock(&gl_layer.lock);
}

#define GL_LOCKED int held __attribute__((cleanup(gl_unlock), unused)) = gl_lock()

static inline bool gl_role_is(enum frames_role role)
{
	return gl_layer.welcome && gl_layer.welcome->role == role;
}

/* interpose.c */

/* In the build of the layer that traces, apitrace comes between the layer and the driver. */
extern const struct gl_tracer {
	void *(*find)(const char *name);
	void (*choose)(bool is_egl);
	bool (*owns)(const void *address);
} gl_tracer __attribute__((weak));

void *gl_real_dlsym(void *handle, const char *name);
/* The start of the library that holds @address, or NULL. */
void *gl_object_at(const void *address);
/* From the libraries that are loaded; the second also asks their GetProcAddress. */
void *gl_find_exported(const char *name);
void *gl_find_driver(const char *name);
/* What to give a @caller who looked up @name and would have got @found. */
void *gl_interpose(const char *name, void *found, const void *caller);

/* context.c */

void gl_context_created(void *handle, void *share_handle, bool is_egl);
void gl_context_destroyed(void *handle);
/* Before and after a thread's context changes. A NULL @handle is none. */
void gl_context_leaving(void);
void gl_context_entered(void *handle, bool is_egl, void *display, unsigned long surface);
void gl_context_find_size(void);

/* state.c: all about gl_current */

GLint gl_get(GLenum name);
void gl_set_enabled(GLenum capability, bool is_on);
GLuint gl_bound_framebuffer(GLenum target);
/* Takes the driver's errors into the context's, and says how many there were. */
unsigned int gl_keep_errors(void);
/* Around calls that the driver may refuse, which the program must not hear of. True: none was. */
void gl_guard_begin(void);
bool gl_guard_end(void);

/* Plain transfers to or from memory, until gl_pixel_store_restore(). */
struct gl_pixel_store {
	bool is_pack;
	GLint buffer, values[4];
};

void gl_pixel_store_reset(struct gl_pixel_store *saved, bool is_pack);
void gl_pixel_store_restore(const struct gl_pixel_store *saved);

/* device.c */

void gl_device_learn(void);
void gl_device_describe(void);
/* NULL if gl_current can do it. */
const char *gl_device_refusal(enum frames_effect effect);

/* frame.c */

void gl_frame_start(void);
/* Around a call that may end a frame; make the second if the first says that it does. */
bool gl_frame_ending(enum gl_frame_end end);
void gl_frame_ended(enum gl_frame_end end);
bool gl_frame_is_swapped(void);

/* replay.c */

void gl_replay_start(void);
void gl_replay_ending(void);
void gl_replay_ended(void);
void gl_replay_context_created(void);
void gl_replay_viewport(GLint right, GLint top);
/* Of the traced window, in a replayer; 0 anywhere else. */
GLint gl_replay_samples(void);
/* The frame is being played for the first time, and will be repeated. */
bool gl_replay_is_first_play(void);

/* pass.c */

void gl_pass_begin(const struct frames_order *order, bool is_measured);
void gl_pass_end(void);
void gl_pass_report(void);
/* Around the layer's own work, which a replay leaves out of the frame's time. */
void gl_pass_pause(void);
void gl_pass_resume(void);
/* Before any effect has bound another framebuffer. */
void gl_pass_draw_target(const struct gl_call *call);
void gl_pass_draw_begin(const struct gl_call *call, const char *why_not);
void gl_pass_draw_end(void);
/* Reads gl_current's queries, while that can be done. */
void gl_pass_collect(void);
void gl_pass_add_value(const char *name, const char *unit, double value);

/* Of 4 bytes a pixel, from the bottom row; @pixels is NULL if the frame cannot be read. */
struct gl_picture {
	int width, height;
	unsigned char *pixels;
};

/* Of the frame that has just ended. It lasts until the next pass. */
const struct gl_picture *gl_pass_picture(void);

/* counters.c: GL_AMD_performance_monitor. Both return NULL, or why there are no values. */

const char *gl_counters_begin(void);
const char *gl_counters_end(void);

/* draw.c */

/* If the first returns true, make the call unless it is dropped, and then the second. */
bool gl_draw_begin(struct gl_call *call);
void gl_draw_end(void);

/* lists.c */

void gl_list_begin(GLuint name);
void gl_list_note(bool draws, bool sets_state);
/* Whether calling the list draws. Fills in @call. */
bool gl_list_describe(GLuint name, struct gl_call *call);
void gl_lists_free(struct gl_share *share);

#pragma GCC visibility pop

#endif
