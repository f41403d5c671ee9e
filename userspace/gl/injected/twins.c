// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The simple pixel shader. A program's twin has its other stages, a fragment shader that writes one
 * colour, and before each draw its uniforms.
 */
#include <stdio.h>

#include "effects.h"

#define MAX_NAME 256

/* clang-format off */
#define VECTORS(type, letter, get) \
	{ type, "glUniform1" letter "v", get, false }, \
	{ type##_VEC2, "glUniform2" letter "v", get, false }, \
	{ type##_VEC3, "glUniform3" letter "v", get, false }, \
	{ type##_VEC4, "glUniform4" letter "v", get, false }
#define MATRIX(shape) \
	{ GL_FLOAT_MAT##shape, "glUniformMatrix" #shape "fv", "glGetUniformfv", true }, \
	{ GL_DOUBLE_MAT##shape, "glUniformMatrix" #shape "dv", "glGetUniformdv", true }

/* Samplers and images are as the first. */
static const struct uniform_type {
	GLenum type;
	const char *set, *get;
	bool is_matrix;
} uniform_types[] = {
	VECTORS(GL_INT, "i", "glGetUniformiv"), VECTORS(GL_BOOL, "i", "glGetUniformiv"),
	VECTORS(GL_UNSIGNED_INT, "ui", "glGetUniformuiv"), VECTORS(GL_FLOAT, "f", "glGetUniformfv"),
	VECTORS(GL_DOUBLE, "d", "glGetUniformdv"), MATRIX(2), MATRIX(3), MATRIX(4), MATRIX(2x3),
	MATRIX(2x4), MATRIX(3x2), MATRIX(3x4), MATRIX(4x2), MATRIX(4x3),
};
/* clang-format on */

struct uniform {
	GLint from, to;
	bool is_matrix;
	void (*get)(GLuint program, GLint location, void *value);
	void *set;
	unsigned char value[16 * sizeof(GLdouble)];
};

struct gl_twin {
	GLuint original, name;
	const char *refusal;
	struct uniform *uniforms;
	size_t nr_uniforms;
	GLint nr_blocks;
	GLuint *blocks;
};

static struct {
	GLuint program, pipeline;
} saved;

void gl_twin_free(struct gl_twin *twin, bool deletes_objects)
{
	if (!twin)
		return;
	if (deletes_objects && twin->name)
		GL(DeleteProgram, twin->name);
	free(twin->uniforms);
	free(twin->blocks);
	free(twin);
}

static void attach(GLuint program, GLenum type, const char *source)
{
	GLuint shader = GL(CreateShader, type);

	GL(ShaderSource, shader, 1, &source, NULL);
	GL(CompileShader, shader);
	GL(AttachShader, program, shader);
	GL(DeleteShader, shader);
}

/* The directive, which a comment may mention before it comes. */
static long find_version(const char *source)
{
	for (const char *at = source; *at; at++) {
		if (!strncmp(at, "//", 2))
			at += strcspn(at, "\n") - 1;
		else if (!strncmp(at, "/*", 2) && strstr(at + 2, "*/"))
			at = strstr(at + 2, "*/") + 1;
		else if (*at == '#' && !strncmp(at + 1 + strspn(at + 1, " \t"), "version", 7))
			return strtol(strstr(at, "version") + 7, NULL, 10);
	}
	return gl_current->is_es ? 100 : 110;
}

/* With an alpha of 1, a compiler could leave out blending too. */
static void attach_simple(GLuint program, long version)
{
	bool is_es = version == 100 || (version >= 300 && version <= 320);
	char source[256];

	snprintf(source, sizeof(source),
		 "#version %ld%s\n%s void main() { %s = vec4(1.0, 0.0, 1.0, 0.75); }\n", version,
		 is_es && version >= 300 ? " es" : "",
		 version < 130 ? "" : "out mediump vec4 xpmu_color;",
		 version < 130 ? "gl_FragColor" : "xpmu_color");
	attach(program, GL_FRAGMENT_SHADER, source);
}

static bool link_program(GLuint program)
{
	GLint is_linked = 0;

	GL(LinkProgram, program);
	GL(GetProgramiv, program, GL_LINK_STATUS, &is_linked);
	return is_linked;
}

static void copy_attributes(const struct gl_twin *twin)
{
	GLint count = 0, size;
	char name[MAX_NAME];
	GLenum type;

	GL(GetProgramiv, twin->original, GL_ACTIVE_ATTRIBUTES, &count);
	for (GLint i = 0; i < count; i++) {
		GLint location;

		GL(GetActiveAttrib, twin->original, i, sizeof(name), NULL, &size, &type, name);
		location = GL(GetAttribLocation, twin->original, name);
		if (location >= 0 && strncmp(name, "gl_", 3))
			GL(BindAttribLocation, twin->name, location, name);
	}
}

static void pair_uniform(void *data, GLuint index, const char *name, GLenum type)
{
	const struct uniform_type *known = uniform_types + COUNT_OF(uniform_types) - 1;
	struct gl_twin *twin = data;
	struct uniform *room, uniform = {
		.from = GL(GetUniformLocation, twin->original, name),
		.to = GL(GetUniformLocation, twin->name, name),
	};

	(void)index;
	if (uniform.from < 0 || uniform.to < 0)
		return;
	while (known > uniform_types && known->type != type)
		known--;
	uniform.is_matrix = known->is_matrix;
	uniform.get = gl_find_driver(known->get);
	uniform.set = gl_find_driver(known->set);
	uniform.get(twin->name, uniform.to, uniform.value);
	room = xpmu_append(twin->uniforms, twin->nr_uniforms);
	if (room)
		*room = uniform;
	else
		twin->refusal = GL_NO_MEMORY;
}

static void pair_blocks(struct gl_twin *twin)
{
	char name[MAX_NAME];

	GL(GetProgramiv, twin->name, GL_ACTIVE_UNIFORM_BLOCKS, &twin->nr_blocks);
	twin->blocks = calloc(twin->nr_blocks + 1, sizeof(*twin->blocks));
	if (!twin->blocks) {
		twin->refusal = GL_NO_MEMORY;
		return;
	}
	for (GLint i = 0; i < twin->nr_blocks; i++) {
		GL(GetActiveUniformBlockName, twin->name, i, sizeof(name), NULL, name);
		twin->blocks[i] = GL(GetUniformBlockIndex, twin->original, name);
	}
}

/* GL ES fixes these bindings in the source. Programs set them once, after linking. */
static void copy_storage_blocks(const struct gl_twin *twin)
{
	const GLenum kind = GL_SHADER_STORAGE_BLOCK, property = GL_BUFFER_BINDING;
	GLint count = 0, binding = 0;
	char name[MAX_NAME];

	GL(GetProgramInterfaceiv, twin->name, kind, GL_ACTIVE_RESOURCES, &count);
	for (GLint i = 0; i < count; i++) {
		GLuint index;

		GL(GetProgramResourceName, twin->name, kind, i, sizeof(name), NULL, name);
		index = GL(GetProgramResourceIndex, twin->original, kind, name);
		GL(GetProgramResourceiv, twin->original, kind, index, 1, &property, 1, NULL,
		   &binding);
		GL(ShaderStorageBlockBinding, twin->name, i, binding);
	}
}

static const char *build(struct gl_twin *twin, const struct gl_program *program)
{
	long version = 0;

	if (!program->nr_stages)
		return "the program has no source, as when it is loaded as a binary";
	twin->name = GL(CreateProgram);
	for (unsigned int i = 0; i < program->nr_stages; i++) {
		const char *source = program->stages[i].source;

		if (strstr(source, "subroutine uniform"))
			return "the program has subroutines, which a change of program resets";
		if (program->stages[i].type == GL_FRAGMENT_SHADER)
			version = find_version(source);
		else
			attach(twin->name, program->stages[i].type, source);
	}
	if (!version)
		return FRAMES_NO_PIXEL_SHADER;
	attach_simple(twin->name, version);
	copy_attributes(twin);
	if (!link_program(twin->name))
		return "the program does not link with the simple shader";
	gl_for_each_uniform(twin->name, pair_uniform, twin);
	if (gl_current->has.uniform_blocks)
		pair_blocks(twin);
	if (gl_current->has.resource_queries && !gl_current->is_es)
		copy_storage_blocks(twin);
	return twin->refusal;
}

static struct gl_twin *twin_of(GLuint name)
{
	struct gl_program *program = GL_ENTRY_OF(gl_current->share->programs, name);
	struct gl_twin *twin;

	if (!program || program->twin)
		return program ? program->twin : NULL;
	twin = program->twin = calloc(1, sizeof(*twin));
	if (!twin)
		return NULL;
	twin->original = name;
	gl_pass_pause();
	gl_guard_begin();
	twin->refusal = build(twin, program);
	if (!gl_guard_end() && !twin->refusal)
		twin->refusal = "the driver refused the simple shader";
	gl_pass_resume();
	return twin;
}

static void copy_uniforms(struct gl_twin *twin)
{
	for (size_t i = 0; i < twin->nr_uniforms; i++) {
		struct uniform *uniform = &twin->uniforms[i];
		void (*set_matrix)(GLint, GLsizei, GLboolean, const void *) = uniform->set;
		void (*set_vector)(GLint, GLsizei, const void *) = uniform->set;
		_Alignas(GLdouble) unsigned char value[sizeof(uniform->value)] = {};

		uniform->get(twin->original, uniform->from, value);
		if (!memcmp(value, uniform->value, sizeof(value)))
			continue;
		memcpy(uniform->value, value, sizeof(value));
		if (uniform->is_matrix)
			set_matrix(uniform->to, 1, GL_FALSE, value);
		else
			set_vector(uniform->to, 1, value);
	}
	for (GLint i = 0; i < twin->nr_blocks; i++) {
		GLint binding = 0;

		if (twin->blocks[i] == GL_INVALID_INDEX)
			continue;
		GL(GetActiveUniformBlockiv, twin->original, twin->blocks[i],
		   GL_UNIFORM_BLOCK_BINDING, &binding);
		GL(UniformBlockBinding, twin->name, i, binding);
	}
}

static const char *replace_stage(GLuint pipeline)
{
	GLuint *stage = &gl_current->share->simple_stage;

	if (gl_current->is_es)
		return "GL ES wants a pipeline's stages to match exactly";
	if (!*stage) {
		gl_pass_pause();
		*stage = GL(CreateProgram);
		GL(ProgramParameteri, *stage, GL_PROGRAM_SEPARABLE, GL_TRUE);
		attach_simple(*stage, gl_current->has_fixed_function ? 110 : 150);
		link_program(*stage);
		gl_pass_resume();
	}
	GL(UseProgramStages, pipeline, GL_FRAGMENT_SHADER_BIT, *stage);
	return NULL;
}

static const char *replace_program(GLuint program)
{
	struct gl_twin *twin = twin_of(program);

	if (!twin || twin->refusal)
		return twin ? twin->refusal : GL_NO_MEMORY;
	GL(UseProgram, twin->name);
	copy_uniforms(twin);
	return NULL;
}

const char *gl_shader_apply(struct gl_call *call, __u32 effects)
{
	GLuint program = gl_pixel_program(&saved.pipeline);
	GLint is_deleted = 0;
	const char *why_not;

	(void)call, (void)effects;
	saved.program = 0;
	if (!program && gl_current->has.assembly_programs && GL(IsEnabled, GL_FRAGMENT_PROGRAM_ARB))
		return "the pixel shader is an ARB assembly program";
	if (!program)
		return FRAMES_FIXED_FUNCTION;
	if (gl_current->has.feedback_objects && gl_get(GL_TRANSFORM_FEEDBACK_ACTIVE))
		return "the program cannot change during transform feedback";
	GL(GetProgramiv, program, GL_DELETE_STATUS, &is_deleted);
	if (is_deleted)
		return "the program has been deleted, and would be lost by a change";
	why_not = saved.pipeline ? replace_stage(saved.pipeline) : replace_program(program);
	saved.program = why_not ? 0 : program;
	return why_not;
}

void gl_shader_undo(void)
{
	if (saved.program && saved.pipeline)
		GL(UseProgramStages, saved.pipeline, GL_FRAGMENT_SHADER_BIT, saved.program);
	else if (saved.program)
		GL(UseProgram, saved.program);
}
