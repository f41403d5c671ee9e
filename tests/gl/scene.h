/* SPDX-License-Identifier: GPL-2.0-or-later */
/* gl_scene: frames whose bottleneck is known, on each window system and by each way of loading. */
#ifndef XPMU_TESTS_GL_SCENE_H
#define XPMU_TESTS_GL_SCENE_H

#define GL_GLEXT_PROTOTYPES
#include <GL/gl.h>
#include <stdbool.h>

/* clang-format off */
#define SCENE_CALLS(X) \
	X(ActiveTexture) X(AttachShader) X(Begin) X(BeginQuery) X(BindBuffer) X(BindFramebuffer) \
	X(BindRenderbuffer) X(BindTexture) X(BindVertexArray) X(BlendFunc) X(BlitFramebuffer) \
	X(BufferData) X(CallList) X(Clear) X(ClearColor) X(Color3f) X(CompileShader) \
	X(CreateProgram) X(CreateShader) X(DeleteShader) X(DeleteTextures) X(DetachShader) \
	X(Disable) X(DispatchCompute) X(DrawArrays) X(DrawArraysInstanced) X(Enable) \
	X(EnableVertexAttribArray) X(End) X(EndList) X(EndQuery) X(Finish) \
	X(FramebufferRenderbuffer) X(FramebufferTexture2D) X(GenBuffers) X(GenFramebuffers) \
	X(GenLists) X(GenQueries) X(GenRenderbuffers) X(GenTextures) X(GenVertexArrays) \
	X(GenerateMipmap) X(GetError) X(GetIntegerv) X(GetProgramInfoLog) X(GetProgramiv) \
	X(GetTexParameteriv) X(GetUniformLocation) X(LinkProgram) X(NewList) \
	X(ObjectLabel) X(PopDebugGroup) X(PushDebugGroup) X(ReadPixels) X(Rectf) \
	X(RenderbufferStorageMultisample) X(ShaderSource) X(TexCoord2f) X(TexImage2D) \
	X(TexParameteri) X(Uniform1f) X(Uniform1i) X(Uniform4f) X(UseProgram) X(Vertex2f) \
	X(VertexAttribPointer) X(Viewport) X(BindBufferBase) X(BindProgramPipeline) X(BindSampler) \
	X(GenProgramPipelines) X(GenSamplers) X(ProgramParameteri) X(SamplerParameteri) \
	X(UniformBlockBinding) X(UseProgramStages) X(ProgramStringARB)
/* clang-format on */

#define SCENE_POINTER(name) __typeof__(gl##name) *(name);
extern struct scene_calls {
	SCENE_CALLS(SCENE_POINTER)
} gl;

extern struct scene_options {
	const char *window, *api, *load;
	int size, frames, work, slow_draw, slow_percent, samples;
	bool checksums, leave_error, quits;
} options;

/**
 * struct scene - what to draw
 * @name: on the command line.
 * @prepare: runs once, or is NULL.
 * @draw: runs for each frame, after the clear.
 */
struct scene {
	const char *name;
	void (*prepare)(void);
	void (*draw)(int frame);
};

extern const struct scene scenes[];
/* The framebuffer that stands for the window: 0, unless there is no surface. */
extern GLuint screen;

void scenes_start(void);

void window_open(void);
void window_end_frame(void);
/* Runs @job in another thread, in a context that shares the first one's objects. EGL only. */
void window_run_beside(void (*job)(void));

static inline bool scene_is_es(void)
{
	return options.api[0] == 'e';
}

#endif
