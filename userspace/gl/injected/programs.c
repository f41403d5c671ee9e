// SPDX-License-Identifier: LGPL-2.1-or-later
/* What the program's shader programs are made of, and which textures they read. */
#include <stdio.h>

#include "effects.h"

#define MAX_NAME 256

static void clear(struct gl_program *program, bool deletes_objects)
{
	for (unsigned int i = 0; i < program->nr_stages; i++)
		free(program->stages[i].source);
	gl_twin_free(program->twin, deletes_objects);
	program->twin = NULL;
	program->nr_stages = 0;
	program->nr_samplers = 0;
	program->has_found_samplers = false;
	program->has_other_samplers = false;
}

static void free_program(struct gl_program *program)
{
	clear(program, false);
	free(program);
}

void gl_programs_free(struct gl_share *share)
{
	xpmu_hash_free(share->programs, free_program);
}

void gl_program_forget(GLuint name)
{
	GL_LOCKED;
	struct gl_program *program;

	HASH_FIND_INT(gl_current->share->programs, &name, program);
	if (program) {
		HASH_DEL(gl_current->share->programs, program);
		clear(program, true);
		free(program);
	}
}

/* Shaders may be changed or deleted once they are linked. */
void gl_program_linking(GLuint name)
{
	GL_LOCKED;
	GLuint shaders[GL_MAX_STAGES];
	struct gl_program *program;
	GLsizei count = 0;

	gl_program_forget(name);
	if (!gl_role_is(FRAMES_REPLAY) && !HAS_EFFECT(gl_layer.welcome->effects, SIMPLE_SHADER))
		return;
	if (!gl_current->has.programs || !GL(IsProgram, name))
		return;
	program = GL_ENTRY_OF(gl_current->share->programs, name);
	if (!program)
		return;
	GL(GetAttachedShaders, name, GL_MAX_STAGES, &count, shaders);
	for (GLsizei i = 0; i < count; i++) {
		GLint size = 0;
		char *source;

		GL(GetShaderiv, shaders[i], GL_SHADER_SOURCE_LENGTH, &size);
		source = size ? calloc(1, size) : NULL;
		if (!source) {
			clear(program, true);
			return;
		}
		GL(GetShaderSource, shaders[i], size, NULL, source);
		GL(GetShaderiv, shaders[i], GL_SHADER_TYPE, &program->stages[i].type);
		program->stages[program->nr_stages++].source = source;
	}
}

GLuint gl_pixel_program(GLuint *pipeline)
{
	GLint program = gl_current->has.programs ? gl_get(GL_CURRENT_PROGRAM) : 0;

	*pipeline = !program && gl_current->has.pipelines ? gl_get(GL_PROGRAM_PIPELINE_BINDING) : 0;
	if (*pipeline)
		GL(GetProgramPipelineiv, *pipeline, GL_FRAGMENT_SHADER, &program);
	return program;
}

void gl_for_each_uniform(GLuint program,
			 void (*visit)(void *data, GLuint index, const char *name, GLenum type),
			 void *data)
{
	GLint count = 0;

	GL(GetProgramiv, program, GL_ACTIVE_UNIFORMS, &count);
	for (GLint index = 0; index < count; index++) {
		char name[MAX_NAME + 16] = "";
		GLsizei length = 0;
		GLint size = 0;
		GLenum type;

		GL(GetActiveUniform, program, index, MAX_NAME, &length, &size, &type, name);
		if (length > 3 && !strcmp(name + length - 3, "[0]"))
			length -= 3;
		for (GLint element = 0; element < size; element++) {
			if (size > 1)
				snprintf(name + length, sizeof(name) - length, "[%d]", element);
			visit(data, index, name, type);
		}
	}
}

static GLenum target_of_sampler(GLenum type)
{
	switch (type) {
	case GL_SAMPLER_2D:
		return GL_TEXTURE_2D;
	case GL_SAMPLER_3D:
		return GL_TEXTURE_3D;
	case GL_SAMPLER_CUBE:
		return GL_TEXTURE_CUBE_MAP;
	case GL_SAMPLER_2D_ARRAY:
		return GL_TEXTURE_2D_ARRAY;
	case GL_SAMPLER_2D_RECT:
		return GL_TEXTURE_RECTANGLE;
	default:
		return 0;
	}
}

static bool is_sampler(GLenum type)
{
	return (type >= GL_SAMPLER_1D && type <= GL_SAMPLER_2D_RECT_SHADOW) ||
	       (type >= GL_SAMPLER_1D_ARRAY && type <= GL_SAMPLER_CUBE_SHADOW) ||
	       (type >= GL_INT_SAMPLER_1D && type <= GL_UNSIGNED_INT_SAMPLER_BUFFER) ||
	       (type >= GL_SAMPLER_CUBE_MAP_ARRAY &&
		type <= GL_UNSIGNED_INT_SAMPLER_CUBE_MAP_ARRAY) ||
	       (type >= GL_SAMPLER_2D_MULTISAMPLE &&
		type <= GL_UNSIGNED_INT_SAMPLER_2D_MULTISAMPLE_ARRAY);
}

static void note_sampler(void *data, GLuint index, const char *name, GLenum type)
{
	const GLenum property = GL_REFERENCED_BY_FRAGMENT_SHADER;
	struct gl_program *program = data;
	GLint is_for_pixels = 1, location;

	if (!is_sampler(type))
		return;
	if (gl_current->has.resource_queries)
		GL(GetProgramResourceiv, program->name, GL_UNIFORM, index, 1, &property, 1, NULL,
		   &is_for_pixels);
	location = GL(GetUniformLocation, program->name, name);
	if (!is_for_pixels || !target_of_sampler(type) || location < 0 ||
	    program->nr_samplers == GL_MAX_SAMPLERS) {
		program->has_other_samplers = true;
		return;
	}
	program->samplers[program->nr_samplers].location = location;
	program->samplers[program->nr_samplers++].target = target_of_sampler(type);
}

static unsigned int find_fixed(struct gl_sampled *sampled)
{
	/* In the order in which they win. */
	static const GLenum targets[] = { GL_TEXTURE_CUBE_MAP, GL_TEXTURE_3D, GL_TEXTURE_2D };
	GLint nr_units = gl_get(GL_MAX_TEXTURE_UNITS), active = gl_get(GL_ACTIVE_TEXTURE);
	unsigned int count = 0;

	for (GLint unit = 0; unit < nr_units && unit < GL_MAX_SAMPLERS; unit++) {
		GL(ActiveTexture, GL_TEXTURE0 + unit);
		for (size_t i = gl_current->is_es ? 2 : 0; i < COUNT_OF(targets); i++) {
			if (GL(IsEnabled, targets[i])) {
				sampled[count++] = (struct gl_sampled){ unit, targets[i] };
				break;
			}
		}
	}
	GL(ActiveTexture, active);
	return count;
}

unsigned int gl_find_sampled(struct gl_sampled sampled[GL_MAX_SAMPLERS], const char **why_not)
{
	GLuint pipeline, name = gl_pixel_program(&pipeline);
	struct gl_program *program = name ? GL_ENTRY_OF(gl_current->share->programs, name) : NULL;
	unsigned int count = 0;

	*why_not = "the draw uses no textures";
	if (!program)
		return gl_current->has_fixed_function && gl_current->has.multitexture ?
			       find_fixed(sampled) :
			       0;
	if (!program->has_found_samplers)
		gl_for_each_uniform(name, note_sampler, program);
	program->has_found_samplers = true;
	if (program->has_other_samplers)
		*why_not = "the draw's textures are not colour textures that its pixels filter";
	for (unsigned int i = 0; i < program->nr_samplers; i++) {
		unsigned int same = 0;
		GLint unit = 0;

		GL(GetUniformiv, name, program->samplers[i].location, &unit);
		while (same < count && sampled[same].unit != (GLuint)unit)
			same++;
		if (same == count)
			sampled[count++] = (struct gl_sampled){ unit, program->samplers[i].target };
	}
	return count;
}
