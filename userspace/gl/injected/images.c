// SPDX-License-Identifier: LGPL-2.1-or-later
/* What framebuffers have attached, and copying and reading that. */
#include "effects.h"

#define DEPTH_STENCIL (GL_DEPTH_BUFFER_BIT | GL_STENCIL_BUFFER_BIT)

struct bindings {
	GLuint read, draw;
};

static struct bindings save_bindings(void)
{
	return (struct bindings){ gl_bound_framebuffer(GL_READ_FRAMEBUFFER),
				  gl_bound_framebuffer(GL_DRAW_FRAMEBUFFER) };
}

static void restore_bindings(struct bindings saved)
{
	GL(BindFramebuffer, GL_READ_FRAMEBUFFER, saved.read);
	GL(BindFramebuffer, GL_DRAW_FRAMEBUFFER, saved.draw);
}

static GLint attachment_get(GLenum attachment, GLenum name)
{
	GLint value = 0;

	GL(GetFramebufferAttachmentParameteriv, GL_DRAW_FRAMEBUFFER, attachment, name, &value);
	return value;
}

static GLint renderbuffer_get(GLenum name)
{
	GLint value = 0;

	GL(GetRenderbufferParameteriv, GL_RENDERBUFFER, name, &value);
	return value;
}

static GLint color_bits(GLenum attachment)
{
	GLint bits = 0;

	for (GLenum name = GL_FRAMEBUFFER_ATTACHMENT_RED_SIZE;
	     name <= GL_FRAMEBUFFER_ATTACHMENT_ALPHA_SIZE; name++)
		bits += attachment_get(attachment, name);
	return bits;
}

void gl_surface_image(struct gl_image *image)
{
	const struct gl_context *context = gl_current;
	bool is_back = context->is_egl || context->has_back_buffer;

	gl_context_find_size();
	*image = (struct gl_image){
		.key = { .kind = is_back ? GL_BACK : GL_FRONT, .name = (GLuint)context->surface },
		.is_surface = true,
		.mask = context->surface ? GL_COLOR_BUFFER_BIT : 0,
		.attachment = GL_COLOR_ATTACHMENT0,
		.width = context->width,
		.height = context->height,
	};
}

static GLint surface_color_format(GLenum buffer)
{
	bool has_alpha = attachment_get(buffer, GL_FRAMEBUFFER_ATTACHMENT_ALPHA_SIZE);

	switch (attachment_get(buffer, GL_FRAMEBUFFER_ATTACHMENT_RED_SIZE)) {
	case 5:
		return has_alpha ? GL_RGB5_A1 : GL_RGB565;
	case 10:
		return GL_RGB10_A2;
	case 16:
		return GL_RGBA16F;
	default:
		if (attachment_get(buffer, GL_FRAMEBUFFER_ATTACHMENT_COLOR_ENCODING) == GL_SRGB)
			return GL_SRGB8_ALPHA8;
		return has_alpha ? GL_RGBA8 : GL_RGB8;
	}
}

static GLint depth_format(GLint bits)
{
	if (bits == 32)
		return GL_DEPTH_COMPONENT32;
	return bits == 16 ? GL_DEPTH_COMPONENT16 : GL_DEPTH_COMPONENT24;
}

static GLint surface_bits(GLenum buffer, GLenum size)
{
	return attachment_get(buffer, GL_FRAMEBUFFER_ATTACHMENT_OBJECT_TYPE) ?
		       attachment_get(buffer, size) :
		       0;
}

static void describe_surface(struct gl_target *target, bool for_reading)
{
	struct gl_image *color = &target->images[0], *depth = &target->images[1];
	GLint depth_bits, stencil_bits;
	GLenum buffer, drawn;

	gl_surface_image(color);
	if (!color->width) {
		target->refusal = "the context has no surface";
		return;
	}
	buffer = color->key.kind == GL_BACK ? GL_BACK_LEFT : GL_FRONT_LEFT;
	drawn = gl_get(GL_DRAW_BUFFER0);
	if (!for_reading && drawn != buffer && drawn != color->key.kind)
		target->refusal = "the draw goes to the front buffer, or to none";
	if (gl_current->is_es)
		buffer = GL_BACK;
	color->format = surface_color_format(buffer);
	color->bits = color_bits(buffer);
	color->samples = gl_get(GL_SAMPLES);
	target->draw_buffers[target->nr_draw_buffers++] = GL_COLOR_ATTACHMENT0;
	target->nr_images = 1;

	depth_bits = surface_bits(GL_DEPTH, GL_FRAMEBUFFER_ATTACHMENT_DEPTH_SIZE);
	stencil_bits = surface_bits(GL_STENCIL, GL_FRAMEBUFFER_ATTACHMENT_STENCIL_SIZE);
	if (!depth_bits && !stencil_bits)
		return;
	*depth = *color;
	depth->key.kind = GL_DEPTH;
	depth->mask = stencil_bits ? DEPTH_STENCIL : GL_DEPTH_BUFFER_BIT;
	depth->attachment = stencil_bits ? GL_DEPTH_STENCIL_ATTACHMENT : GL_DEPTH_ATTACHMENT;
	depth->format = stencil_bits ? GL_DEPTH24_STENCIL8 : depth_format(depth_bits);
	target->nr_images++;
}

static void describe_renderbuffer(struct gl_image *image)
{
	GLuint bound = gl_get(GL_RENDERBUFFER_BINDING);

	GL(BindRenderbuffer, GL_RENDERBUFFER, image->key.name);
	image->key.kind = GL_RENDERBUFFER;
	image->width = renderbuffer_get(GL_RENDERBUFFER_WIDTH);
	image->height = renderbuffer_get(GL_RENDERBUFFER_HEIGHT);
	image->format = renderbuffer_get(GL_RENDERBUFFER_INTERNAL_FORMAT);
	image->samples = renderbuffer_get(GL_RENDERBUFFER_SAMPLES);
	GL(BindRenderbuffer, GL_RENDERBUFFER, bound);
}

/* Only binding a texture tells its target: not all drivers answer GL_TEXTURE_TARGET. */
static GLenum find_target(GLuint name)
{
	static const GLenum targets[] = { GL_TEXTURE_2D, GL_TEXTURE_CUBE_MAP, GL_TEXTURE_2D_ARRAY,
					  GL_TEXTURE_3D, GL_TEXTURE_RECTANGLE };
	struct gl_texture *texture = GL_ENTRY_OF(gl_current->share->textures, name);

	if (!texture)
		return 0;
	for (size_t i = 0; !texture->target && i < COUNT_OF(targets); i++) {
		GLuint bound;

		gl_guard_begin();
		bound = gl_get(gl_binding_of(targets[i]));
		GL(BindTexture, targets[i], name);
		GL(BindTexture, targets[i], bound);
		if (gl_guard_end())
			texture->target = targets[i];
	}
	return texture->target;
}

/* Left to choose, the driver may give a renderbuffer another format than the texture. */
static GLint sized_format(const struct gl_image *image)
{
	switch (image->format) {
	case GL_RGB:
		return image->bits == 16 ? GL_RGB565 : GL_RGB8;
	case GL_RGBA:
		return image->bits == 16 ? GL_RGBA4 : GL_RGBA8;
	case GL_DEPTH_COMPONENT:
		return depth_format(
			attachment_get(GL_DEPTH_ATTACHMENT, GL_FRAMEBUFFER_ATTACHMENT_DEPTH_SIZE));
	case GL_DEPTH_STENCIL:
		return GL_DEPTH24_STENCIL8;
	default:
		return image->format;
	}
}

static const char *describe_texture(struct gl_image *image, GLenum attachment)
{
	struct gl_image_key *key = &image->key;
	GLenum target = find_target(key->name);
	GLuint bound;

	if (!gl_binding_of(target) || gl_get(GL_SAMPLES))
		return "the target is a kind of texture that cannot be replaced, such as a multisample one";
	if (gl_current->has.layered_targets &&
	    attachment_get(attachment, GL_FRAMEBUFFER_ATTACHMENT_LAYERED))
		return "the target has layers";
	key->kind = attachment_get(attachment, GL_FRAMEBUFFER_ATTACHMENT_TEXTURE_CUBE_MAP_FACE);
	key->kind = key->kind ?: target;
	key->level = attachment_get(attachment, GL_FRAMEBUFFER_ATTACHMENT_TEXTURE_LEVEL);
	key->layer = attachment_get(attachment, GL_FRAMEBUFFER_ATTACHMENT_TEXTURE_LAYER);
	bound = gl_get(gl_binding_of(target));
	GL(BindTexture, target, key->name);
	image->width = gl_level_get(target, key->level, GL_TEXTURE_WIDTH);
	image->height = gl_level_get(target, key->level, GL_TEXTURE_HEIGHT);
	image->format = gl_level_get(target, key->level, GL_TEXTURE_INTERNAL_FORMAT);
	image->format = sized_format(image);
	GL(BindTexture, target, bound);
	return NULL;
}

static void add_attachment(struct gl_target *target, GLenum attachment, GLbitfield mask)
{
	GLenum type = attachment_get(attachment, GL_FRAMEBUFFER_ATTACHMENT_OBJECT_TYPE);
	struct gl_image *image = &target->images[target->nr_images];

	if (!type)
		return;
	*image = (struct gl_image){ .mask = mask, .attachment = attachment };
	image->key.name = attachment_get(attachment, GL_FRAMEBUFFER_ATTACHMENT_OBJECT_NAME);
	if (mask == GL_COLOR_BUFFER_BIT) {
		GLenum values =
			attachment_get(attachment, GL_FRAMEBUFFER_ATTACHMENT_COMPONENT_TYPE);

		image->bits = color_bits(attachment);
		image->is_integer = values == GL_INT || values == GL_UNSIGNED_INT;
	}
	if (type == GL_RENDERBUFFER)
		describe_renderbuffer(image);
	else
		target->refusal = describe_texture(image, attachment) ?: target->refusal;
	if (mask == GL_STENCIL_BUFFER_BIT && target->nr_images &&
	    !memcmp(&image[-1].key, &image->key, sizeof(image->key))) {
		image[-1].mask = DEPTH_STENCIL;
		image[-1].attachment = GL_DEPTH_STENCIL_ATTACHMENT;
	} else {
		target->nr_images++;
	}
}

static void describe_object(struct gl_target *target, bool for_reading)
{
	if (GL(CheckFramebufferStatus, GL_DRAW_FRAMEBUFFER) != GL_FRAMEBUFFER_COMPLETE) {
		target->refusal = "the framebuffer is not complete";
		return;
	}
	target->nr_draw_buffers = for_reading ? 1 : gl_current->nr_draw_buffers;
	for (unsigned int i = 0; i < target->nr_draw_buffers; i++) {
		target->draw_buffers[i] =
			gl_get(for_reading ? GL_READ_BUFFER : GL_DRAW_BUFFER0 + i);
		if (target->draw_buffers[i])
			add_attachment(target, target->draw_buffers[i], GL_COLOR_BUFFER_BIT);
	}
	add_attachment(target, GL_DEPTH_ATTACHMENT, GL_DEPTH_BUFFER_BIT);
	add_attachment(target, GL_STENCIL_ATTACHMENT, GL_STENCIL_BUFFER_BIT);
}

void gl_target_describe(struct gl_target *target, GLuint framebuffer, bool for_reading)
{
	struct bindings saved;

	*target = (struct gl_target){ .framebuffer = framebuffer };
	target->refusal = gl_device_refusal(FRAMES_MSAA_0X);
	if (target->refusal)
		return;
	saved = save_bindings();
	gl_guard_begin();
	GL(BindFramebuffer, GL_FRAMEBUFFER, framebuffer);
	if (framebuffer)
		describe_object(target, for_reading);
	else
		describe_surface(target, for_reading);
	restore_bindings(saved);
	if (!gl_guard_end() && !target->refusal)
		target->refusal = "the driver does not say what the target is";
	if (target->refusal)
		target->nr_images = 0;
}

void gl_scratch_bind(GLuint *scratch, GLenum binding)
{
	if (!*scratch)
		GL(GenFramebuffers, 1, scratch);
	GL(BindFramebuffer, binding, *scratch);
	for (GLint i = 0; i < gl_current->nr_draw_buffers; i++)
		GL(FramebufferRenderbuffer, binding, GL_COLOR_ATTACHMENT0 + i, GL_RENDERBUFFER, 0);
	GL(FramebufferRenderbuffer, binding, GL_DEPTH_STENCIL_ATTACHMENT, GL_RENDERBUFFER, 0);
}

void gl_image_attach(GLenum binding, GLenum attachment, const struct gl_image *image)
{
	const struct gl_image_key *key = &image->key;

	if (key->kind == GL_RENDERBUFFER)
		GL(FramebufferRenderbuffer, binding, attachment, GL_RENDERBUFFER, key->name);
	else if (key->kind == GL_TEXTURE_2D_ARRAY || key->kind == GL_TEXTURE_3D)
		GL(FramebufferTextureLayer, binding, attachment, key->name, key->level, key->layer);
	else
		GL(FramebufferTexture2D, binding, attachment, key->kind, key->name, key->level);
}

bool gl_image_create(struct gl_image *image)
{
	GLuint bound = gl_get(GL_RENDERBUFFER_BINDING), name;
	GLint samples;

	gl_guard_begin();
	GL(GenRenderbuffers, 1, &name);
	GL(BindRenderbuffer, GL_RENDERBUFFER, name);
	GL(RenderbufferStorageMultisample, GL_RENDERBUFFER, image->samples, image->format,
	   image->width, image->height);
	samples = renderbuffer_get(GL_RENDERBUFFER_SAMPLES);
	GL(BindRenderbuffer, GL_RENDERBUFFER, bound);
	if (!gl_guard_end() || samples != image->samples) {
		GL(DeleteRenderbuffers, 1, &name);
		name = 0;
	}
	image->key = (struct gl_image_key){ .kind = GL_RENDERBUFFER, .name = name };
	image->is_surface = false;
	return name;
}

/* Returns the surface's read buffer if it had to be changed. */
static GLint bind_alone(GLenum binding, const struct gl_image *image)
{
	bool is_color = image->mask == GL_COLOR_BUFFER_BIT;
	GLint before;

	if (!image->is_surface) {
		gl_scratch_bind(binding == GL_READ_FRAMEBUFFER ? &gl_current->copy_from :
								 &gl_current->copy_to,
				binding);
		gl_image_attach(binding, is_color ? GL_COLOR_ATTACHMENT0 : image->attachment,
				image);
		return -1;
	}
	GL(BindFramebuffer, binding, 0);
	if (binding != GL_READ_FRAMEBUFFER || !is_color)
		return -1;
	before = gl_get(GL_READ_BUFFER);
	if (before == (GLint)image->key.kind)
		return -1;
	GL(ReadBuffer, image->key.kind);
	return before;
}

bool gl_image_copy(const struct gl_image *to, const struct gl_image *from)
{
	struct bindings saved = save_bindings();
	GLint read_buffer, width = to->width, height = to->height;
	bool is_scissored = GL(IsEnabled, GL_SCISSOR_TEST);

	gl_guard_begin();
	read_buffer = bind_alone(GL_READ_FRAMEBUFFER, from);
	bind_alone(GL_DRAW_FRAMEBUFFER, to);
	if (is_scissored)
		GL(Disable, GL_SCISSOR_TEST);
	GL(BlitFramebuffer, 0, 0, width, height, 0, 0, width, height, to->mask, GL_NEAREST);
	if (is_scissored)
		GL(Enable, GL_SCISSOR_TEST);
	if (read_buffer >= 0)
		GL(ReadBuffer, read_buffer);
	restore_bindings(saved);
	return gl_guard_end();
}

unsigned char *gl_image_read(const struct gl_image *image)
{
	unsigned char *pixels = calloc((size_t)image->width * image->height, 4);
	struct bindings saved = save_bindings();
	bool has_objects = gl_current->has.framebuffers;
	struct gl_pixel_store store;
	GLint read_buffer = -1;

	if (!pixels)
		return NULL;
	gl_guard_begin();
	gl_pixel_store_reset(&store, true);
	if (has_objects)
		read_buffer = bind_alone(GL_READ_FRAMEBUFFER, image);
	else if (saved.draw)
		GL(BindFramebuffer, GL_FRAMEBUFFER, 0);
	GL(ReadPixels, 0, 0, image->width, image->height, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
	if (read_buffer >= 0)
		GL(ReadBuffer, read_buffer);
	if (has_objects)
		restore_bindings(saved);
	else if (saved.draw)
		GL(BindFramebuffer, GL_FRAMEBUFFER, saved.draw);
	gl_pixel_store_restore(&store);
	if (gl_guard_end())
		return pixels;
	free(pixels);
	return NULL;
}
