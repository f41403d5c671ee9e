// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Copies of render targets. Under a target effect, draws go to copies with other samples or another
 * format, which are written back before anything else needs the originals. Resolving is a cost of
 * MSAA, and is timed; all other copying is left out. A replay also keeps copies to start again from.
 */
#include <utlist.h>

#include "effects.h"

struct gl_copy {
	struct gl_copy *next;
	struct gl_image original, image;
	/* The effects that it is for; 0 if it is what the frame started with. */
	__u32 effects;
	/* Which of the two is behind the other. */
	enum {
		COPY_IS_BEHIND,
		NEITHER_IS_BEHIND,
		ORIGINAL_IS_BEHIND
	} state;
	struct gl_context *writer;
	const char *refusal;
};

/* The last draw's target, and whether the context's stand-in framebuffer is set up for it. */
static struct {
	struct gl_context *context;
	struct gl_target target;
	bool is_set_up;
	struct gl_copy *copies[GL_MAX_COLORS + 2];
	const char *refusal;
} last;

static struct {
	GLenum binding;
	GLuint framebuffer;
} saved;

#define for_each_copy(copy) \
	for (struct gl_copy * (copy) = gl_current->share->copies; copy; (copy) = (copy)->next)

static bool is_texture(const struct gl_image *image)
{
	return !image->is_surface && image->key.kind != GL_RENDERBUFFER;
}

static bool is_same(const struct gl_image *a, const struct gl_image *b)
{
	return !memcmp(&a->key, &b->key, sizeof(a->key));
}

/* GL ES blits to no multisampled image, and GL only from one of the same samples or of one. */
static bool can_copy(const struct gl_image *to, const struct gl_image *from)
{
	return !to->samples ||
	       (!gl_current->is_es && (!from->samples || from->samples == to->samples));
}

static void write_back(struct gl_copy *copy)
{
	bool is_resolve = copy->image.samples && !copy->original.samples;

	if (copy->state != ORIGINAL_IS_BEHIND || copy->writer != gl_current ||
	    !can_copy(&copy->original, &copy->image))
		return;
	if (!is_resolve)
		gl_pass_pause();
	if (!gl_image_copy(&copy->original, &copy->image)) {
		copy->refusal = "the driver cannot copy the result to the target";
		last.is_set_up = false;
	}
	if (!is_resolve)
		gl_pass_resume();
	copy->state = NEITHER_IS_BEHIND;
}

/* Only a blit reads a multisampled renderbuffer, and that is pointed at the copy. */
void gl_targets_settle(bool with_depth)
{
	GL_LOCKED;

	if (gl_current->is_in_primitive || gl_current->compiling)
		return;
	for_each_copy(copy) {
		const struct gl_image *image = &copy->original;

		if ((with_depth || image->mask == GL_COLOR_BUFFER_BIT || is_texture(image)) &&
		    (image->is_surface || !image->samples))
			write_back(copy);
	}
}

static void settle_textures(void)
{
	for_each_copy(copy) {
		if (is_texture(&copy->original))
			write_back(copy);
	}
}

void gl_targets_changing(void)
{
	GL_LOCKED;

	if (!gl_current->is_in_primitive && !gl_current->compiling)
		settle_textures();
	last.context = NULL;
}

void gl_targets_texture_changing(GLuint name)
{
	gl_targets_changing();
	for_each_copy(copy) {
		if (is_texture(&copy->original) && copy->original.key.name == name)
			copy->state = COPY_IS_BEHIND;
	}
}

static void drop(struct gl_copy *copy)
{
	LL_DELETE(gl_current->share->copies, copy);
	GL(DeleteRenderbuffers, 1, &copy->image.key.name);
	free(copy);
}

void gl_targets_deleting(bool are_textures, GLsizei count, const GLuint *names)
{
	GL_LOCKED;
	struct gl_copy *copy, *after;

	LL_FOREACH_SAFE(gl_current->share->copies, copy, after) {
		if (copy->original.is_surface || is_texture(&copy->original) != are_textures)
			continue;
		for (GLsizei i = 0; names && i < count; i++) {
			if (names[i] == copy->original.key.name) {
				drop(copy);
				last.context = NULL;
				break;
			}
		}
	}
}

void gl_targets_free(struct gl_share *share)
{
	struct gl_copy *copy, *after;

	LL_FOREACH_SAFE(share->copies, copy, after)
		free(copy);
	last.context = NULL;
}

void gl_targets_begin_frame(void)
{
	last.context = NULL;
	for_each_copy(copy) {
		if (gl_role_is(FRAMES_REPLAY) || copy->original.is_surface)
			copy->state = COPY_IS_BEHIND;
	}
}

static struct gl_image change(struct gl_image image, __u32 effects)
{
	if (HAS_EFFECT(effects, MSAA_0X))
		image.samples = 0;
	else if (HAS_EFFECT(effects, MSAA_2X) || HAS_EFFECT(effects, MSAA_4X))
		image.samples = HAS_EFFECT(effects, MSAA_2X) ? 2 : 4;
	/* A resolve cannot change the format. */
	if (HAS_EFFECT(effects, TARGETS_16BIT) && image.mask == GL_COLOR_BUFFER_BIT &&
	    image.bits > 16 && !image.is_integer && !image.samples)
		image.format = GL_RGB565;
	return image;
}

static struct gl_copy *find_copy(const struct gl_image *original, __u32 effects)
{
	for_each_copy(copy) {
		const struct gl_image *known = &copy->original;

		if (!is_same(known, original) || copy->effects != effects)
			continue;
		if (known->width == original->width && known->height == original->height &&
		    known->format == original->format && known->samples == original->samples)
			return copy;
		drop(copy);
		last.is_set_up = false;
		break;
	}
	return NULL;
}

static struct gl_copy *add_copy(const struct gl_image *original, __u32 effects)
{
	struct gl_copy *copy = calloc(1, sizeof(*copy));

	if (!copy)
		return NULL;
	copy->original = *original;
	copy->image = change(*original, effects);
	copy->effects = effects;
	gl_pass_pause();
	if (!gl_image_create(&copy->image))
		copy->refusal = "the driver cannot make such a target";
	gl_pass_resume();
	LL_PREPEND(gl_current->share->copies, copy);
	return copy;
}

/* Returns whether it is another than the last draw's. */
static bool find_target(const struct gl_call *call)
{
	GLuint framebuffer = call->target ? *call->target :
					    gl_bound_framebuffer(GL_DRAW_FRAMEBUFFER);

	if (last.context == gl_current && last.target.framebuffer == framebuffer)
		return false;
	gl_target_describe(&last.target, framebuffer, false);
	last.context = gl_current;
	last.is_set_up = false;
	return true;
}

void gl_targets_save(const struct gl_call *call)
{
	if (call->kind == FRAMES_DISPATCH || call->texture || !find_target(call))
		return;
	for (unsigned int i = 0; i < last.target.nr_images; i++) {
		const struct gl_image *image = &last.target.images[i];
		struct gl_copy *copy;

		if (find_copy(image, 0) || !can_copy(image, image))
			continue;
		copy = add_copy(image, 0);
		if (copy && !copy->refusal && !gl_image_copy(&copy->image, image))
			copy->refusal = "the driver cannot copy the target";
	}
}

void gl_targets_rewind(void)
{
	for_each_copy(copy) {
		const struct gl_image *original = &copy->original;

		if (!copy->effects && !copy->refusal &&
		    (!original->is_surface || original->key.name == (GLuint)gl_current->surface))
			gl_image_copy(original, &copy->image);
	}
}

static const char *refuse(const struct gl_target *target, __u32 effects)
{
	bool is_changed = false;

	if (target->refusal || !target->nr_images)
		return target->refusal ?: "the draw has no target";
	for (unsigned int i = 0; i < target->nr_images; i++) {
		const struct gl_image *image = &target->images[i];
		struct gl_image changed = change(*image, effects);

		is_changed |= changed.samples != image->samples || changed.format != image->format;
		if (changed.format != image->format && image->samples)
			return "the program resolves the target, which cannot change its format";
		if (changed.samples != image->samples && !can_copy(image, &changed) &&
		    (image->is_surface || gl_layer.order.draws.count))
			return "the result cannot be copied to a multisampled target";
	}
	if (is_changed)
		return NULL;
	if (HAS_EFFECT(effects, TARGETS_16BIT))
		return target->images[0].samples ? "the target is multisampled" :
						   "the target has no colours of over 16 bits";
	return HAS_EFFECT(effects, MSAA_0X) ? "the target is not multisampled" :
					      "the target has that many samples already";
}

static const char *set_up(__u32 effects)
{
	const struct gl_target *target = &last.target;
	const char *refusal = refuse(target, effects);

	for (unsigned int i = 0; !refusal && i < target->nr_images; i++) {
		const struct gl_image *image = &target->images[i];

		last.copies[i] = find_copy(image, effects) ?: add_copy(image, effects);
		refusal = last.copies[i] ? last.copies[i]->refusal : GL_NO_MEMORY;
	}
	if (refusal)
		return refusal;
	gl_guard_begin();
	gl_scratch_bind(&gl_current->stand_in, GL_DRAW_FRAMEBUFFER);
	for (unsigned int i = 0; i < target->nr_images; i++)
		gl_image_attach(GL_DRAW_FRAMEBUFFER, target->images[i].attachment,
				&last.copies[i]->image);
	GL(DrawBuffers, target->nr_draw_buffers, target->draw_buffers);
	if (GL(CheckFramebufferStatus, GL_DRAW_FRAMEBUFFER) != GL_FRAMEBUFFER_COMPLETE)
		refusal = "the driver cannot draw to such a target";
	GL(BindFramebuffer, GL_DRAW_FRAMEBUFFER, target->framebuffer);
	gl_guard_end();
	return refusal;
}

static bool clears_all_of(const struct gl_call *call, const struct gl_image *image)
{
	GLboolean writes[4] = { 1, 1, 1, 1 };

	if (call->kind != FRAMES_CLEAR || (image->mask & ~call->mask) ||
	    GL(IsEnabled, GL_SCISSOR_TEST))
		return false;
	GL(GetBooleanv,
	   image->mask == GL_COLOR_BUFFER_BIT ? GL_COLOR_WRITEMASK : GL_DEPTH_WRITEMASK, writes);
	return writes[0] && writes[1] && writes[2] && writes[3];
}

/* Brings a copy up to date. Where that cannot be done, what is cleared or undefined will do. */
static const char *load(const struct gl_call *call, struct gl_copy *copy)
{
	const struct gl_image *original = &copy->original;
	bool is_loaded;

	if (copy->state != COPY_IS_BEHIND || clears_all_of(call, original))
		return NULL;
	gl_pass_pause();
	is_loaded = can_copy(&copy->image, original) && gl_image_copy(&copy->image, original);
	gl_pass_resume();
	if (is_loaded || call->kind == FRAMES_CLEAR ||
	    (original->is_surface && !gl_layer.order.draws.count) ||
	    (original->mask != GL_COLOR_BUFFER_BIT && !GL(IsEnabled, GL_DEPTH_TEST) &&
	     !GL(IsEnabled, GL_STENCIL_TEST)))
		return NULL;
	return "what the target holds already cannot be copied to a multisampled one";
}

static void rebind(GLenum binding, GLuint framebuffer)
{
	saved.binding = binding;
	saved.framebuffer = gl_bound_framebuffer(binding);
	GL(BindFramebuffer, binding, framebuffer);
}

static const char *redirect(const struct gl_call *call, __u32 effects)
{
	const char *why_not;

	if (gl_current->is_conditional)
		return "the draw is conditional";
	if (!last.is_set_up) {
		last.refusal = set_up(effects);
		last.is_set_up = true;
	}
	why_not = last.refusal;
	for (unsigned int i = 0; !why_not && i < last.target.nr_images; i++)
		why_not = load(call, last.copies[i]);
	if (why_not)
		return why_not;
	for (unsigned int i = 0; i < last.target.nr_images; i++) {
		last.copies[i]->state = ORIGINAL_IS_BEHIND;
		last.copies[i]->writer = gl_current;
	}
	if (call->target)
		*call->target = gl_current->stand_in;
	else
		rebind(GL_DRAW_FRAMEBUFFER, gl_current->stand_in);
	return NULL;
}

/* For a call that writes to the originals. */
static void step_aside(void)
{
	for_each_copy(copy) {
		for (unsigned int i = 0; copy->effects && i < last.target.nr_images; i++) {
			if (is_same(&copy->original, &last.target.images[i])) {
				write_back(copy);
				copy->state = COPY_IS_BEHIND;
			}
		}
	}
}

/* Returns whether the blit will read copies, in place of multisampled renderbuffers. */
static bool redirect_source(const struct gl_call *call)
{
	GLuint bound = gl_bound_framebuffer(GL_READ_FRAMEBUFFER);
	struct gl_target source;
	bool is_redirected = false;

	gl_target_describe(&source, call->source ? *call->source : bound, true);
	for (unsigned int i = 0; source.framebuffer && i < source.nr_images; i++) {
		const struct gl_image *image = &source.images[i];
		struct gl_copy *copy = find_copy(image, gl_layer.order.effects & GL_TARGET_EFFECTS);

		if (!image->samples || !copy || copy->state == COPY_IS_BEHIND)
			continue;
		if (!is_redirected)
			gl_scratch_bind(&gl_current->copy_from, GL_READ_FRAMEBUFFER);
		is_redirected = true;
		gl_image_attach(GL_READ_FRAMEBUFFER,
				image->mask == GL_COLOR_BUFFER_BIT ? GL_COLOR_ATTACHMENT0 :
								     image->attachment,
				&copy->image);
	}
	GL(BindFramebuffer, GL_READ_FRAMEBUFFER, bound);
	if (is_redirected && call->source)
		*call->source = gl_current->copy_from;
	else if (is_redirected)
		rebind(GL_READ_FRAMEBUFFER, gl_current->copy_from);
	return is_redirected;
}

const char *gl_targets_apply(struct gl_call *call, __u32 effects)
{
	const char *why_not = NULL;

	if (call->kind == FRAMES_DISPATCH || call->texture) {
		gl_targets_settle(false);
		return effects ? "it has no render target" : NULL;
	}
	if (find_target(call))
		settle_textures();
	if (call->kind == FRAMES_BLIT) {
		gl_targets_settle(call->mask != GL_COLOR_BUFFER_BIT);
		step_aside();
		if (call->mask && !last.target.refusal && redirect_source(call))
			return NULL;
		return effects ? "a blit reads and writes the program's own targets" : NULL;
	}
	if (effects)
		why_not = redirect(call, effects);
	if (!effects || why_not)
		step_aside();
	return why_not;
}

void gl_targets_undo(void)
{
	if (saved.binding)
		GL(BindFramebuffer, saved.binding, saved.framebuffer);
	saved.binding = 0;
}
