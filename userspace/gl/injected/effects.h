/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The effects. Each family's apply() changes gl_current's state for one draw and returns NULL, or
 * returns why it changed nothing. Its undo() follows the draw in either case.
 */
#ifndef XPMU_GL_EFFECTS_H
#define XPMU_GL_EFFECTS_H

#include "layer.h"
#include "userspace/lib/array.h"
#include "userspace/lib/hash.h"

#pragma GCC visibility push(hidden)

#define GL_TARGET_EFFECTS (FRAMES_MSAA_EFFECTS | FRAMES_BIT(FRAMES_TARGETS_16BIT))
#define GL_TEXTURE_EFFECTS (FRAMES_FILTER_EFFECTS | FRAMES_BITS(MIPMAPS, COMPRESS_BC))

#define GL_NO_MEMORY "there is not enough memory"

/* The entry of a uthash table with this GLuint name. It is added, zeroed, if there is none. */
#define GL_ENTRY_OF(table, key)                              \
	({                                                   \
		__typeof__(table) entry;                     \
		GLuint wanted = (key);                       \
                                                             \
		HASH_FIND_INT(table, &wanted, entry);        \
		entry ?: xpmu_hash_new(table, name, wanted); \
	})

/* raster.c */

const char *gl_viewport_apply(struct gl_call *call, __u32 effects);
void gl_viewport_undo(void);
const char *gl_scissor_apply(struct gl_call *call, __u32 effects);
void gl_scissor_undo(void);
const char *gl_blending_apply(struct gl_call *call, __u32 effects);
void gl_blending_undo(void);
const char *gl_dropping_apply(struct gl_call *call, __u32 effects);
void gl_dropping_undo(void);

/* programs.c */

#define GL_MAX_STAGES 16
#define GL_MAX_SAMPLERS 64

/* A texture that the draw's pixels read as floating-point colours. */
struct gl_sampled {
	GLuint unit;
	GLenum target;
};

struct gl_program {
	GLuint name;
	UT_hash_handle hh;
	/* As they were when it was linked. */
	unsigned int nr_stages;
	struct {
		GLint type;
		char *source;
	} stages[GL_MAX_STAGES];
	bool has_found_samplers, has_other_samplers;
	unsigned int nr_samplers;
	struct {
		GLint location;
		GLenum target;
	} samplers[GL_MAX_SAMPLERS];
	struct gl_twin *twin;
};

/* The one that shades the draw's pixels, or 0; and the bound pipeline, if it comes from that. */
GLuint gl_pixel_program(GLuint *pipeline);
void gl_program_linking(GLuint name);
void gl_program_forget(GLuint name);
void gl_programs_free(struct gl_share *share);
/* Calls @visit with the name of each element of each of the program's uniforms. */
void gl_for_each_uniform(GLuint program,
			 void (*visit)(void *data, GLuint index, const char *name, GLenum type),
			 void *data);
/* Returns how many; if none, @why_not says so. */
unsigned int gl_find_sampled(struct gl_sampled sampled[GL_MAX_SAMPLERS], const char **why_not);

/* twins.c */

const char *gl_shader_apply(struct gl_call *call, __u32 effects);
void gl_shader_undo(void);
/* @deletes_objects unless their contexts are gone. */
void gl_twin_free(struct gl_twin *twin, bool deletes_objects);

/* sampling.c */

const char *gl_sampling_apply(struct gl_call *call, __u32 effects);
void gl_sampling_undo(void);
/* Undoes what has been left in place, before anything else uses textures or samplers. */
void gl_sampling_release(void);
/* The program is binding a texture. Returns the one to bind, which keeps a needless call so. */
GLuint gl_sampling_rebind(GLenum target, GLuint name);

/* textures.c */

struct gl_texture {
	GLuint name;
	UT_hash_handle hh;
	GLenum target;
	bool is_render_target, is_changed;
	/* Copies with whole mip chains, as it is and compressed; or why there is none. */
	GLuint shadows[2];
	const char *refusals[2];
	/* While they differ, an effect has left the base level raised. */
	GLint own_base, raised_base;
};

/* 0 for a target that effects leave alone. */
GLenum gl_binding_of(GLenum target);
/* Of a level of the texture that is bound to @target. */
GLint gl_level_get(GLenum target, GLint level, GLenum name);
/* Of the texture that is bound to @target. Both return 0 and set @why_not if they cannot. */
GLuint gl_texture_shadow(struct gl_texture *texture, GLenum target, bool is_compressed,
			 const char **why_not);
GLuint gl_texture_tiny(GLenum target, const char **why_not);
/* Puts back the base level of one texture, or of all. */
void gl_texture_restore(struct gl_texture *texture);
void gl_textures_restore(void);
void gl_texture_changing(GLuint name);
void gl_bound_texture_changing(GLenum target);
void gl_texture_attaching(GLuint name);
void gl_textures_deleting(GLsizei count, const GLuint *names);
void gl_textures_free(struct gl_share *share);

/* images.c */

#define GL_MAX_COLORS 8

/* What can be attached to a framebuffer. */
struct gl_image {
	struct gl_image_key {
		/* GL_RENDERBUFFER, a texture's target or face, or the surface's buffer. */
		GLenum kind;
		GLuint name;
		GLint level, layer;
	} key;
	bool is_surface;
	/* GL_COLOR_BUFFER_BIT, or the bits of depth and stencil. */
	GLbitfield mask;
	GLenum attachment;
	GLint width, height, format, samples, bits;
	bool is_integer;
};

struct gl_target {
	GLuint framebuffer;
	/* If it is set, the images cannot be copied. */
	const char *refusal;
	unsigned int nr_images, nr_draw_buffers;
	struct gl_image images[GL_MAX_COLORS + 2];
	GLenum draw_buffers[GL_MAX_COLORS];
};

/* The images that drawing to @framebuffer writes, or that reading from it reads. */
void gl_target_describe(struct gl_target *target, GLuint framebuffer, bool for_reading);
/* Binds *@scratch to @binding, with nothing attached. */
void gl_scratch_bind(GLuint *scratch, GLenum binding);
void gl_image_attach(GLenum binding, GLenum attachment, const struct gl_image *image);
/* Makes @image, which has its size, format and samples, a new renderbuffer. */
bool gl_image_create(struct gl_image *image);
bool gl_image_copy(const struct gl_image *to, const struct gl_image *from);
/* Returns 4 bytes a pixel, to be freed, or NULL. */
unsigned char *gl_image_read(const struct gl_image *image);
/* The surface's colour buffer, but for its format. */
void gl_surface_image(struct gl_image *image);

/* targets.c */

/* Unlike the other families', it must see every call of a pass that has target effects. */
const char *gl_targets_apply(struct gl_call *call, __u32 effects);
void gl_targets_undo(void);
/* Before the program reads what it drew. */
void gl_targets_settle(bool with_depth);
/* Before it changes a framebuffer, or what may be attached to one. */
void gl_targets_changing(void);
void gl_targets_texture_changing(GLuint name);
void gl_targets_deleting(bool are_textures, GLsizei count, const GLuint *names);
void gl_targets_begin_frame(void);
/* Keep what @call is about to draw over; put all that back. */
void gl_targets_save(const struct gl_call *call);
void gl_targets_rewind(void);
void gl_targets_free(struct gl_share *share);

#pragma GCC visibility pop

#endif
