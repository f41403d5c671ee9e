// SPDX-License-Identifier: LGPL-2.1-or-later
/* Reading and borrowing the state of the current context. */
#include "layer.h"

GLint gl_get(GLenum name)
{
	GLint value = 0;

	GL(GetIntegerv, name, &value);
	return value;
}

void gl_set_enabled(GLenum capability, bool is_on)
{
	(is_on ? DRIVER(glEnable) : DRIVER(glDisable))(capability);
}

GLuint gl_bound_framebuffer(GLenum target)
{
	if (gl_current->has.framebuffers && target == GL_READ_FRAMEBUFFER)
		return gl_get(GL_READ_FRAMEBUFFER_BINDING);
	if (gl_current->has.framebuffers || (gl_current->is_es && gl_current->has.programs))
		return gl_get(GL_FRAMEBUFFER_BINDING);
	return 0;
}

unsigned int gl_keep_errors(void)
{
	struct gl_context *context = gl_current;
	unsigned int count;
	GLenum error;

	/* A lost context never runs out of errors. */
	for (count = 0; count < GL_MAX_ERRORS && (error = GL(GetError)); count++) {
		unsigned int i = 0;

		while (i < context->nr_errors && context->errors[i] != error)
			i++;
		if (i == context->nr_errors && i < GL_MAX_ERRORS)
			context->errors[context->nr_errors++] = error;
	}
	return count;
}

void gl_guard_begin(void)
{
	struct gl_context *context = gl_current;

	if (context->guards++)
		return;
	gl_keep_errors();
	context->had_debug_output = context->has.debug && GL(IsEnabled, GL_DEBUG_OUTPUT);
	if (context->had_debug_output)
		GL(Disable, GL_DEBUG_OUTPUT);
}

bool gl_guard_end(void)
{
	unsigned int count = 0;

	while (count < GL_MAX_ERRORS && GL(GetError))
		count++;
	if (!--gl_current->guards && gl_current->had_debug_output)
		GL(Enable, GL_DEBUG_OUTPUT);
	return !count;
}

static const GLenum store_names[2][4] = {
	{ GL_UNPACK_ALIGNMENT, GL_UNPACK_ROW_LENGTH, GL_UNPACK_SKIP_ROWS, GL_UNPACK_SKIP_PIXELS },
	{ GL_PACK_ALIGNMENT, GL_PACK_ROW_LENGTH, GL_PACK_SKIP_ROWS, GL_PACK_SKIP_PIXELS },
};

static int nr_store_names(void)
{
	return gl_current->is_es && !gl_current->has.version_3 ? 1 : 4;
}

void gl_pixel_store_restore(const struct gl_pixel_store *saved)
{
	for (int i = 0; i < nr_store_names(); i++)
		GL(PixelStorei, store_names[saved->is_pack][i], saved->values[i]);
	if (gl_current->has.pixel_buffers)
		GL(BindBuffer, saved->is_pack ? GL_PIXEL_PACK_BUFFER : GL_PIXEL_UNPACK_BUFFER,
		   saved->buffer);
}

void gl_pixel_store_reset(struct gl_pixel_store *saved, bool is_pack)
{
	const struct gl_pixel_store plain = { .is_pack = is_pack, .values = { 1 } };

	*saved = plain;
	for (int i = 0; i < nr_store_names(); i++)
		saved->values[i] = gl_get(store_names[is_pack][i]);
	if (gl_current->has.pixel_buffers)
		saved->buffer = gl_get(is_pack ? GL_PIXEL_PACK_BUFFER_BINDING :
						 GL_PIXEL_UNPACK_BUFFER_BINDING);
	gl_pixel_store_restore(&plain);
}
