// SPDX-License-Identifier: LGPL-2.1-or-later
/* The effects on the textures that a draw reads, and on their filters. */
#include <sys/param.h>

#include "effects.h"

#define MAX_CHANGES_A_UNIT 6

/* A parameter of a sampler or of the bound texture, or with no @name the binding itself. */
struct change {
	struct gl_sampled place;
	GLuint sampler;
	GLenum name;
	GLfloat value;
	GLuint texture;
};

/* @is_held: the changes, made for @sampled with @why_not as the outcome, outlast their draw. */
static struct {
	GLint active_unit;
	bool is_held;
	const char *why_not;
	unsigned int nr_sampled;
	struct gl_sampled sampled[GL_MAX_SAMPLERS];
	unsigned int count;
	struct change changes[MAX_CHANGES_A_UNIT * GL_MAX_SAMPLERS];
} saved;

/* The active unit. */
static struct gl_sampled place;
static GLuint sampler;

static GLfloat get(GLenum name)
{
	GLfloat value = 0;

	if (sampler && name != GL_TEXTURE_BASE_LEVEL && name != GL_TEXTURE_MAX_LEVEL)
		GL(GetSamplerParameterfv, sampler, name, &value);
	else
		GL(GetTexParameterfv, place.target, name, &value);
	return value;
}

static void put(const struct change *change, GLfloat value)
{
	if (change->sampler)
		GL(SamplerParameterf, change->sampler, change->name, value);
	else
		GL(TexParameterf, change->place.target, change->name, value);
}

/* Returns whether it was otherwise. */
static bool set(GLenum name, GLfloat value)
{
	struct change change = { place, name == GL_TEXTURE_BASE_LEVEL ? 0 : sampler, name,
				 get(name), 0 };

	if (change.value == value)
		return false;
	saved.changes[saved.count++] = change;
	put(&change, value);
	return true;
}

static bool uses_chain(void)
{
	GLenum filter = (GLenum)get(GL_TEXTURE_MIN_FILTER);

	return filter != GL_NEAREST && filter != GL_LINEAR;
}

static void bind_instead(GLuint texture, GLuint original)
{
	saved.changes[saved.count++] = (struct change){ .place = place, .texture = original };
	GL(BindTexture, place.target, texture);
}

/* Binds @shadow, to be read as the bound texture would have been. */
static void substitute(GLuint shadow, GLuint original)
{
	const struct {
		GLenum name;
		bool exists;
	} parameters[] = {
		{ GL_TEXTURE_MIN_FILTER, true },
		{ GL_TEXTURE_MAG_FILTER, true },
		{ GL_TEXTURE_WRAP_S, true },
		{ GL_TEXTURE_WRAP_T, true },
		{ GL_TEXTURE_MAX_ANISOTROPY, gl_current->has.anisotropy },
		{ GL_TEXTURE_SWIZZLE_R, gl_current->has.swizzle },
		{ GL_TEXTURE_SWIZZLE_G, gl_current->has.swizzle },
		{ GL_TEXTURE_SWIZZLE_B, gl_current->has.swizzle },
		{ GL_TEXTURE_SWIZZLE_A, gl_current->has.swizzle },
	};
	GLfloat values[COUNT_OF(parameters)] = {};

	for (size_t i = 0; i < COUNT_OF(parameters); i++) {
		if (parameters[i].exists)
			GL(GetTexParameterfv, place.target, parameters[i].name, &values[i]);
	}
	bind_instead(shadow, original);
	for (size_t i = 0; i < COUNT_OF(parameters); i++) {
		if (parameters[i].exists)
			GL(TexParameterf, place.target, parameters[i].name, values[i]);
	}
}

/* How many levels, up to @wanted, the bound texture has below @base. */
static GLint levels_below(GLint base, GLint wanted)
{
	GLint last = (GLint)get(GL_TEXTURE_MAX_LEVEL);
	GLint count = 0;

	while (count < wanted && base + count < last &&
	       gl_level_get(place.target, base + count + 1, GL_TEXTURE_WIDTH))
		count++;
	return count;
}

/*
 * A driver builds its view of a texture anew when the base level changes, so these two do not put it
 * back after each draw, unless they must. They return how many levels are left out.
 */
static GLint set_shadows_base(GLint wanted)
{
	GLint count = levels_below(0, wanted);

	GL(TexParameteri, place.target, GL_TEXTURE_BASE_LEVEL, count);
	return count;
}

static GLint raise_base(struct gl_texture *texture, GLint wanted)
{
	GLint base = (GLint)get(GL_TEXTURE_BASE_LEVEL), count;

	if (texture->raised_base != texture->own_base && base == texture->raised_base)
		return base - texture->own_base;
	count = levels_below(base, wanted);
	if (!gl_role_is(FRAMES_REPLAY) || gl_layer.order.draws.count) {
		set(GL_TEXTURE_BASE_LEVEL, base + count);
		return count;
	}
	texture->target = place.target;
	texture->own_base = base;
	texture->raised_base = base + count;
	GL(TexParameteri, place.target, GL_TEXTURE_BASE_LEVEL, base + count);
	return count;
}

/* As in Visual Studio, these leave alone a texture that is drawn to. */
static const char *change_image(GLuint name, __u32 effects)
{
	struct gl_texture *texture = GL_ENTRY_OF(gl_current->share->textures, name);
	GLint halvings = HAS_EFFECT(effects, TEXTURE_QUARTER) ? 2 :
								HAS_EFFECT(effects, TEXTURE_HALF);
	bool had_chain = uses_chain(), adds_chain = HAS_EFFECT(effects, MIPMAPS) && !had_chain;
	bool compresses = HAS_EFFECT(effects, COMPRESS_BC);
	const char *why_not = "the draw's textures have mip-maps already";
	GLuint shadow = 0;

	if (!texture)
		return GL_NO_MEMORY;
	if (texture->is_render_target)
		return "the draw's textures are render targets";
	if (compresses || adds_chain || (halvings && !had_chain))
		shadow = gl_texture_shadow(texture, place.target, compresses, &why_not);
	if (shadow)
		substitute(shadow, name);
	if (shadow && adds_chain)
		set(GL_TEXTURE_MIN_FILTER, get(GL_TEXTURE_MIN_FILTER) == GL_LINEAR ?
						   GL_LINEAR_MIPMAP_LINEAR :
						   GL_NEAREST_MIPMAP_NEAREST);
	if (shadow)
		halvings = set_shadows_base(halvings);
	else if (halvings && had_chain)
		halvings = raise_base(texture, halvings);
	else
		return why_not;
	if (halvings || (shadow && (compresses || adds_chain)))
		return NULL;
	return "the draw's textures have no smaller level";
}

/* GL ES filters these only with an extension, and depth never. */
static bool can_filter(void)
{
	if (!gl_current->is_es || !gl_current->has.level_queries ||
	    get(GL_TEXTURE_MAG_FILTER) == GL_LINEAR)
		return true;
	return gl_level_get(place.target, 0, GL_TEXTURE_RED_SIZE) < 32 &&
	       !gl_level_get(place.target, 0, GL_TEXTURE_DEPTH_SIZE);
}

static const char *change_filter(__u32 effects)
{
	bool is_point = HAS_EFFECT(effects, FILTER_POINT), has_chain = uses_chain(), is_changed;
	GLenum near = is_point ? GL_NEAREST : GL_LINEAR, far = GL_LINEAR_MIPMAP_LINEAR;
	GLfloat anisotropy = 1;

	if (HAS_EFFECT(effects, FILTER_TRILINEAR) && !has_chain)
		return "the draw's textures have no mip-maps to blend";
	if (!is_point && !can_filter())
		return "the draw's textures cannot be filtered";
	if (is_point || HAS_EFFECT(effects, FILTER_BILINEAR))
		far = is_point ? GL_NEAREST_MIPMAP_NEAREST : GL_LINEAR_MIPMAP_NEAREST;
	if (HAS_EFFECT(effects, FILTER_ANISOTROPIC))
		anisotropy = (GLfloat)MIN(16, gl_get(GL_MAX_TEXTURE_MAX_ANISOTROPY));
	is_changed = set(GL_TEXTURE_MIN_FILTER, has_chain ? far : near);
	is_changed |= set(GL_TEXTURE_MAG_FILTER, near);
	if (gl_current->has.anisotropy)
		is_changed |= set(GL_TEXTURE_MAX_ANISOTROPY, anisotropy);
	return is_changed ? NULL : "the draw's textures are filtered so already";
}

static const char *change_unit(__u32 effects)
{
	GLuint name = gl_get(gl_binding_of(place.target));
	const char *why_not = "the draw uses no textures";

	if (!name)
		return why_not;
	sampler = gl_current->has.samplers ? gl_get(GL_SAMPLER_BINDING) : 0;
	if (HAS_EFFECT(effects, TEXTURE_2X2)) {
		GLuint tiny = gl_texture_tiny(place.target, &why_not);

		if (tiny)
			bind_instead(tiny, name);
		why_not = tiny ? NULL : why_not;
	} else if (effects & GL_TEXTURE_EFFECTS & ~FRAMES_FILTER_EFFECTS) {
		why_not = change_image(name, effects);
	}
	if (effects & FRAMES_FILTER_EFFECTS) {
		const char *reason = change_filter(effects);

		why_not = why_not ? reason : NULL;
	}
	return why_not;
}

const char *gl_sampling_apply(struct gl_call *call, __u32 effects)
{
	struct gl_sampled sampled[GL_MAX_SAMPLERS];
	const char *why_not;
	unsigned int count = gl_find_sampled(sampled, &why_not);

	(void)call;
	if (saved.is_held && count == saved.nr_sampled &&
	    !memcmp(sampled, saved.sampled, count * sizeof(*sampled)))
		return saved.why_not;
	gl_sampling_release();
	saved.active_unit = count ? gl_get(GL_ACTIVE_TEXTURE) : 0;
	for (unsigned int i = 0; i < count; i++) {
		const char *reason;

		place = sampled[i];
		GL(ActiveTexture, GL_TEXTURE0 + place.unit);
		reason = change_unit(effects);
		why_not = why_not ? reason : NULL;
	}
	if (count)
		GL(ActiveTexture, saved.active_unit);
	/*
	 * Changing textures for every draw costs a driver time that the baseline does not pay. A
	 * replayer never asks for state, so there they can stay until it touches one.
	 */
	saved.is_held = count && gl_role_is(FRAMES_REPLAY) && !gl_layer.order.draws.count &&
			!gl_layer.has_threads;
	saved.why_not = why_not;
	saved.nr_sampled = count;
	memcpy(saved.sampled, sampled, count * sizeof(*sampled));
	return why_not;
}

void gl_sampling_release(void)
{
	if (saved.is_held) {
		saved.is_held = false;
		gl_sampling_undo();
	}
}

GLuint gl_sampling_rebind(GLenum target, GLuint name)
{
	if (saved.is_held && gl_binding_of(target)) {
		GLuint unit = gl_get(GL_ACTIVE_TEXTURE) - GL_TEXTURE0;
		GLuint bound = gl_get(gl_binding_of(target)), own = bound;

		for (const struct change *change = saved.changes;
		     change < saved.changes + saved.count; change++) {
			if (!change->name && change->place.unit == unit &&
			    change->place.target == target)
				own = change->texture;
		}
		if (own == name)
			return bound;
	}
	gl_sampling_release();
	return name;
}

void gl_sampling_undo(void)
{
	if (!saved.count || saved.is_held)
		return;
	/* A display list may have chosen another. */
	saved.active_unit = gl_get(GL_ACTIVE_TEXTURE);
	while (saved.count) {
		const struct change *change = &saved.changes[--saved.count];

		GL(ActiveTexture, GL_TEXTURE0 + change->place.unit);
		if (change->name)
			put(change, change->value);
		else
			GL(BindTexture, change->place.target, change->texture);
	}
	GL(ActiveTexture, saved.active_unit);
}
