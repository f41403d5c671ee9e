// SPDX-License-Identifier: LGPL-2.1-or-later
/* What the current context can do. */
#include <sys/param.h>

#include "effects.h"

static const char *get_string(GLenum name)
{
	return (const char *)GL(GetString, name) ?: "unknown driver";
}

/* Whether the two lists of words have one in common. */
static bool overlap(const char *few, const char *many)
{
	for (size_t length; (length = strcspn(few, " ")); few += length + !!few[length]) {
		for (const char *at = many; (at = memmem(at, strlen(at), few, length)); at++) {
			if (!at[length] || at[length] == ' ')
				return true;
		}
	}
	return false;
}

static void learn_extensions(const char *extensions)
{
#define LEARN_EXTENSION(field, desktop, es, names) \
	gl_current->has.field |= overlap(names, extensions);
	GL_FEATURES(LEARN_EXTENSION)
}

static bool has_tiles(const char *renderer)
{
	static const char *const words[] = { "llvmpipe", "Mali", "Adreno",  "FD",
					     "V3D",	 "VC4",	 "PowerVR", "Apple" };

	for (size_t i = 0; i < COUNT_OF(words); i++) {
		if (strstr(renderer, words[i]))
			return true;
	}
	return false;
}

void gl_device_learn(void)
{
	struct gl_context *context = gl_current;
	const char *words = get_string(GL_VERSION), *digits = words + strcspn(words, "123456789");
	int version = *digits && digits[1] ? (digits[0] - '0') * 10 + digits[2] - '0' : 0;
	bool is_es = !strncmp(words, "OpenGL ES", 9);

	context->is_known = true;
	context->is_es = is_es;
	context->has_tiles = has_tiles(get_string(GL_RENDERER));
#define LEARN_VERSION(field, desktop, es, names) \
	context->has.field = version >= (int[]){ desktop, es }[is_es];
	GL_FEATURES(LEARN_VERSION)
	gl_guard_begin();
	if (!context->has.version_3)
		learn_extensions(get_string(GL_EXTENSIONS));
	for (GLint i = context->has.version_3 ? gl_get(GL_NUM_EXTENSIONS) : 0; i--;)
		learn_extensions((const char *)GL(GetStringi, GL_EXTENSIONS, i) ?: "");
	if (is_es)
		context->has_fixed_function = version < 20;
	else if (version >= 32)
		context->has_fixed_function =
			!(gl_get(GL_CONTEXT_PROFILE_MASK) & GL_CONTEXT_CORE_PROFILE_BIT);
	else
		context->has_fixed_function = version < 30 || gl_get(GL_MAX_TEXTURE_UNITS);
	if (context->has.timer)
		GL_OR_ES(GetQueryiv, EXT, GL_TIMESTAMP, GL_QUERY_COUNTER_BITS,
			 &context->timer_bits);
	context->nr_viewports = context->has.viewport_arrays ? gl_get(GL_MAX_VIEWPORTS) : 1;
	context->nr_draw_buffers = context->has.version_3 ? gl_get(GL_MAX_DRAW_BUFFERS) : 1;
	context->nr_draw_buffers = MIN(context->nr_draw_buffers, GL_MAX_COLORS);
	gl_guard_end();
}

static bool can_sample(GLint samples)
{
	struct gl_image image = { .width = 4, .height = 4, .format = GL_RGBA8, .samples = samples };

	if (!gl_image_create(&image))
		return false;
	GL(DeleteRenderbuffers, 1, &image.key.name);
	return true;
}

const char *gl_device_refusal(enum frames_effect effect)
{
	const struct gl_context *context = gl_current;
	__u32 bit = FRAMES_BIT(effect);

	if (effect == FRAMES_SIMPLE_SHADER && !context->has.programs)
		return "the context has only the fixed-function pipeline";
	if (effect == FRAMES_FILTER_ANISOTROPIC && !context->has.anisotropy)
		return "the driver has no anisotropic filtering";
	if (effect == FRAMES_COMPRESS_BC && !context->has.s3tc)
		return "the driver has no BC compression";
	if ((bit & (GL_TARGET_EFFECTS | GL_TEXTURE_EFFECTS) & ~FRAMES_FILTER_EFFECTS) &&
	    effect != FRAMES_TEXTURE_2X2 &&
	    !(context->has.framebuffers && context->has.level_queries))
		return "it needs OpenGL 3.0 or OpenGL ES 3.1";
	return NULL;
}

/* Mesa's name for the driver, where the renderer's string tells. */
static const char *name_driver(const char *renderer, const char *version)
{
	static const struct {
		const char *word, *in_mesa, *otherwise;
	} drivers[] = {
		{ "zink", "zink", NULL },
		{ "virgl", "virgl", NULL },
		{ "llvmpipe", "llvmpipe", NULL },
		{ "softpipe", "softpipe", NULL },
		{ "Radeon", "radeonsi", "amd" },
		{ "AMD", "radeonsi", "amd" },
		{ "Intel", "intel", NULL },
		{ "Mali", "panfrost", "mali" },
		{ "Adreno", "freedreno", "adreno" },
		{ "FD", "freedreno", NULL },
		{ "V3D", "v3d", NULL },
		{ "VC4", "vc4", NULL },
		{ "Vivante", "etnaviv", "vivante" },
		{ "NV", "nouveau", "nvidia" },
	};

	for (size_t i = 0; i < COUNT_OF(drivers); i++) {
		const char *name = strstr(version, "Mesa") ? drivers[i].in_mesa :
							     drivers[i].otherwise;

		if (name && strstr(renderer, drivers[i].word))
			return name;
	}
	return get_string(GL_VENDOR);
}

void gl_device_describe(void)
{
	const char *renderer = get_string(GL_RENDERER), *version = get_string(GL_VERSION);
	const char *mesa = strstr(version, "Mesa ");
	struct frames_device device = {
		.tick_fs = 1000000,
		.timer_bits = gl_current->timer_bits,
		.driver = frames_client_text(name_driver(renderer, version)),
		.model = frames_client_text(renderer),
		.version = frames_client_text(mesa ? mesa + 5 : version),
	};

	if (strstr(renderer, "llvmpipe") || strstr(renderer, "softpipe"))
		device.flags |= strstr(renderer, "virgl") ? 0 : FRAMES_DEVICE_SOFTWARE;
	if (gl_current->has.statistics)
		device.flags |= FRAMES_DEVICE_HAS_STATISTICS;
	if (gl_current->has.monitors)
		device.flags |= FRAMES_DEVICE_HAS_COUNTERS;
	for (enum frames_effect effect = 0; effect < FRAMES_NR_EFFECTS; effect++) {
		const char *refusal = gl_device_refusal(effect);
		bool is_wanted = gl_role_is(FRAMES_REPLAY) ||
				 (gl_layer.welcome->effects & FRAMES_BIT(effect));

		if (!refusal && is_wanted && effect == FRAMES_MSAA_2X && !can_sample(2))
			refusal = "the driver cannot take 2 samples a pixel";
		if (!refusal && is_wanted && effect == FRAMES_MSAA_4X && !can_sample(4))
			refusal = "the driver cannot take 4 samples a pixel";
		device.why_not[effect] = frames_client_text(refusal);
		device.effects_in_place |= refusal ? 0 : FRAMES_BIT(effect);
	}
	frames_client_describe(&device);
}
