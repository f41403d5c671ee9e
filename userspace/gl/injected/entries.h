/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Every function that the layer stands in for. In the first two tables a function is given by its
 * parameters' types, and the expression before its name knows the arguments as a, b, c and so on.
 */
#ifndef XPMU_GL_ENTRIES_H
#define XPMU_GL_ENTRIES_H

#include "layer.h"

/* A function, and the same under one, two or three suffixes. */
#define ALSO1(X, s, what, name, ...) X(what, name, ##__VA_ARGS__) X(what, name##s, ##__VA_ARGS__)
#define ALSO2(X, s, t, what, name, ...) \
	ALSO1(X, s, what, name, ##__VA_ARGS__) X(what, name##t, ##__VA_ARGS__)
#define ALSO3(X, s, t, u, what, name, ...) \
	ALSO2(X, s, t, what, name, ##__VA_ARGS__) X(what, name##u, ##__VA_ARGS__)

/* clang-format off */
#define DRAWS (.kind = FRAMES_DRAW)
#define DISPATCHES (.kind = FRAMES_DISPATCH)
#define CLEARS (.kind = FRAMES_CLEAR)
#define CLEARS_NAMED (.kind = FRAMES_CLEAR, .target = &a)
#define CLEARS_TEXTURE (.kind = FRAMES_CLEAR, .texture = a)
#define COPIES (.kind = FRAMES_BLIT)

#define ARRAYS GLenum, GLint, GLsizei
#define ELEMENTS GLenum, GLsizei, GLenum, const void *
#define RANGE GLenum, GLuint, GLuint, GLsizei, GLenum, const void *
#define MULTI_ELEMENTS GLenum, const GLsizei *, GLenum, const void *const *, GLsizei
#define INDIRECT GLenum, const void *
#define INDIRECT_ELEMENTS GLenum, GLenum, const void *
#define BOX2 GLint, GLint, GLsizei, GLsizei
#define BOX3 GLint, GLint, GLint, GLsizei, GLsizei, GLsizei
#define BLIT GLint, GLint, GLint, GLint, GLint, GLint, GLint, GLint, GLbitfield, GLenum
#define PIXELS GLenum, GLenum, const void *
#define BLOCKS GLenum, GLsizei, const void *
#define PLACE GLuint, GLenum, GLint, GLint, GLint, GLint
#define RECT(X, name, type) X(DRAWS, name, type, type, type, type) \
	X(DRAWS, name##v, const type *, const type *)
#define DRAW_TEX(X, name, type) X(DRAWS, name##OES, type, type, type, type, type) \
	X(DRAWS, name##vOES, const type *)

/* X(the fields of its struct gl_call, name, types...) */
#define GL_DRAW_ENTRIES(X) \
	ALSO1(X, EXT, DRAWS, glDrawArrays, ARRAYS) \
	X(DRAWS, glDrawArraysIndirect, INDIRECT) \
	ALSO3(X, ARB, EXT, NV, DRAWS, glDrawArraysInstanced, ARRAYS, GLsizei) \
	X(DRAWS, glDrawArraysInstancedANGLE, ARRAYS, GLsizei) \
	ALSO1(X, EXT, DRAWS, glDrawArraysInstancedBaseInstance, ARRAYS, GLsizei, GLuint) \
	X(DRAWS, glDrawElements, ELEMENTS) \
	ALSO2(X, EXT, OES, DRAWS, glDrawElementsBaseVertex, ELEMENTS, GLint) \
	X(DRAWS, glDrawElementsIndirect, INDIRECT_ELEMENTS) \
	ALSO3(X, ARB, EXT, NV, DRAWS, glDrawElementsInstanced, ELEMENTS, GLsizei) \
	X(DRAWS, glDrawElementsInstancedANGLE, ELEMENTS, GLsizei) \
	ALSO1(X, EXT, DRAWS, glDrawElementsInstancedBaseInstance, ELEMENTS, GLsizei, GLuint) \
	ALSO2(X, EXT, OES, DRAWS, glDrawElementsInstancedBaseVertex, ELEMENTS, GLsizei, GLint) \
	ALSO1(X, EXT, DRAWS, glDrawElementsInstancedBaseVertexBaseInstance, ELEMENTS, GLsizei, \
	      GLint, GLuint) \
	ALSO1(X, EXT, DRAWS, glDrawRangeElements, RANGE) \
	ALSO2(X, EXT, OES, DRAWS, glDrawRangeElementsBaseVertex, RANGE, GLint) \
	ALSO2(X, EXT, NV, DRAWS, glDrawTransformFeedback, GLenum, GLuint) \
	ALSO1(X, EXT, DRAWS, glDrawTransformFeedbackInstanced, GLenum, GLuint, GLsizei) \
	X(DRAWS, glDrawTransformFeedbackStream, GLenum, GLuint, GLuint) \
	X(DRAWS, glDrawTransformFeedbackStreamInstanced, GLenum, GLuint, GLuint, GLsizei) \
	ALSO1(X, EXT, DRAWS, glMultiDrawArrays, GLenum, const GLint *, const GLsizei *, GLsizei) \
	ALSO2(X, AMD, EXT, DRAWS, glMultiDrawArraysIndirect, INDIRECT, GLsizei, GLsizei) \
	ALSO1(X, ARB, DRAWS, glMultiDrawArraysIndirectCount, INDIRECT, GLintptr, GLsizei, GLsizei) \
	X(DRAWS, glMultiDrawArraysIndirectBindlessNV, INDIRECT, GLsizei, GLsizei, GLint) \
	X(DRAWS, glMultiDrawArraysIndirectBindlessCountNV, INDIRECT, GLsizei, GLsizei, GLsizei, \
	  GLint) \
	ALSO1(X, EXT, DRAWS, glMultiDrawElements, MULTI_ELEMENTS) \
	ALSO1(X, EXT, DRAWS, glMultiDrawElementsBaseVertex, MULTI_ELEMENTS, const GLint *) \
	ALSO2(X, AMD, EXT, DRAWS, glMultiDrawElementsIndirect, INDIRECT_ELEMENTS, GLsizei, \
	      GLsizei) \
	ALSO1(X, ARB, DRAWS, glMultiDrawElementsIndirectCount, INDIRECT_ELEMENTS, GLintptr, \
	      GLsizei, GLsizei) \
	X(DRAWS, glMultiDrawElementsIndirectBindlessNV, INDIRECT_ELEMENTS, GLsizei, GLsizei, \
	  GLint) \
	X(DRAWS, glMultiDrawElementsIndirectBindlessCountNV, INDIRECT_ELEMENTS, GLsizei, GLsizei, \
	  GLsizei, GLint) \
	X(DRAWS, glMultiModeDrawArraysIBM, const GLenum *, const GLint *, const GLsizei *, \
	  GLsizei, GLint) \
	X(DRAWS, glMultiModeDrawElementsIBM, const GLenum *, const GLsizei *, GLenum, \
	  const void *const *, GLsizei, GLint) \
	X(DRAWS, glDrawMeshTasksNV, GLuint, GLuint) \
	X(DRAWS, glDrawMeshTasksIndirectNV, GLintptr) \
	X(DRAWS, glMultiDrawMeshTasksIndirectNV, GLintptr, GLsizei, GLsizei) \
	X(DRAWS, glMultiDrawMeshTasksIndirectCountNV, GLintptr, GLintptr, GLsizei, GLsizei) \
	X(DRAWS, glDrawCommandsNV, GLenum, GLuint, const GLintptr *, const GLsizei *, GLuint) \
	X(DRAWS, glDrawCommandsAddressNV, GLenum, const GLuint64 *, const GLsizei *, GLuint) \
	X(DRAWS, glEvalMesh1, GLenum, GLint, GLint) \
	X(DRAWS, glEvalMesh2, GLenum, GLint, GLint, GLint, GLint) \
	RECT(X, glRectd, GLdouble) RECT(X, glRectf, GLfloat) \
	RECT(X, glRecti, GLint) RECT(X, glRects, GLshort) \
	DRAW_TEX(X, glDrawTexf, GLfloat) DRAW_TEX(X, glDrawTexi, GLint) \
	DRAW_TEX(X, glDrawTexs, GLshort) DRAW_TEX(X, glDrawTexx, GLfixed) \
	X(DISPATCHES, glDispatchCompute, GLuint, GLuint, GLuint) \
	X(DISPATCHES, glDispatchComputeGroupSizeARB, GLuint, GLuint, GLuint, GLuint, GLuint, \
	  GLuint) \
	X(DISPATCHES, glDispatchComputeIndirect, GLintptr) \
	X((.kind = FRAMES_CLEAR, .mask = a), glClear, GLbitfield) \
	X(CLEARS, glClearBufferfi, GLenum, GLint, GLfloat, GLint) \
	X(CLEARS, glClearBufferfv, GLenum, GLint, const GLfloat *) \
	X(CLEARS, glClearBufferiv, GLenum, GLint, const GLint *) \
	X(CLEARS, glClearBufferuiv, GLenum, GLint, const GLuint *) \
	X(CLEARS_NAMED, glClearNamedFramebufferfi, GLuint, GLenum, GLint, GLfloat, GLint) \
	X(CLEARS_NAMED, glClearNamedFramebufferfv, GLuint, GLenum, GLint, const GLfloat *) \
	X(CLEARS_NAMED, glClearNamedFramebufferiv, GLuint, GLenum, GLint, const GLint *) \
	X(CLEARS_NAMED, glClearNamedFramebufferuiv, GLuint, GLenum, GLint, const GLuint *) \
	ALSO1(X, EXT, CLEARS_TEXTURE, glClearTexImage, GLuint, GLint, PIXELS) \
	ALSO1(X, EXT, CLEARS_TEXTURE, glClearTexSubImage, GLuint, GLint, BOX3, PIXELS) \
	ALSO3(X, EXT, NV, ANGLE, (.kind = FRAMES_BLIT, .mask = i), glBlitFramebuffer, BLIT) \
	X((.kind = FRAMES_BLIT, .mask = k, .source = &a, .target = &b), glBlitNamedFramebuffer, \
	  GLuint, GLuint, BLIT) \
	ALSO2(X, EXT, OES, (.kind = FRAMES_BLIT, .texture = g), glCopyImageSubData, PLACE, PLACE, \
	      GLsizei, GLsizei, GLsizei) \
	X(COPIES, glAccum, GLenum, GLfloat) \
	X(COPIES, glBitmap, GLsizei, GLsizei, GLfloat, GLfloat, GLfloat, GLfloat, const GLubyte *) \
	X(COPIES, glCopyPixels, BOX2, GLenum) \
	X(COPIES, glDrawPixels, GLsizei, GLsizei, PIXELS)

#define SETS_STATE gl_list_note(false, true)
#define SETS_CAPABILITY gl_list_note(false, is_changed_by_effects(a))
#define READS gl_targets_settle(true)
#define TEXTURES (gl_list_note(false, true), gl_sampling_release())
#define SHARES (TEXTURES, gl_targets_settle(false))
#define OPENS_GROUP(text, length) frames_labels_push(&gl_current->groups, text, length)
#define CLOSES_GROUP frames_labels_pop(&gl_current->groups)
#define RETARGETS gl_targets_changing()
#define UPLOADS (TEXTURES, gl_bound_texture_changing(a))
#define UPLOADS_NAMED (TEXTURES, gl_texture_changing(a))
#define PARAMETERS_OF(X, name, object) \
	X(TEXTURES, name##f, object, GLenum, GLfloat) X(TEXTURES, name##i, object, GLenum, GLint) \
	X(TEXTURES, name##fv, object, GLenum, const GLfloat *) \
	X(TEXTURES, name##iv, object, GLenum, const GLint *)
#define COPIES_TO_TEXTURE (READS, UPLOADS)

/* X(what to do before it, name, types...) */
#define GL_WATCHED_ENTRIES(X) \
	X((gl_sampling_release(), gl_list_begin(a)), glNewList, GLuint, GLenum) \
	X(gl_current->compiling = NULL, glEndList) \
	X(SETS_CAPABILITY, glEnable, GLenum) \
	X(SETS_CAPABILITY, glDisable, GLenum) \
	X(TEXTURES, glPopAttrib) \
	X(TEXTURES, glPushAttrib, GLbitfield) \
	X((SETS_STATE, gl_replay_viewport(a + c, b + d)), glViewport, BOX2) \
	X(SETS_STATE, glScissor, BOX2) \
	ALSO1(X, EXT, (SETS_STATE, b = gl_sampling_rebind(a, b)), glBindTexture, GLenum, GLuint) \
	X(TEXTURES, glBindTextures, GLuint, GLsizei, const GLuint *) \
	X(TEXTURES, glBindTextureUnit, GLuint, GLuint) \
	X(TEXTURES, glBindMultiTextureEXT, GLenum, GLenum, GLuint) \
	X(TEXTURES, glBindSampler, GLuint, GLuint) \
	X(TEXTURES, glBindSamplers, GLuint, GLsizei, const GLuint *) \
	X(TEXTURES, glDeleteSamplers, GLsizei, const GLuint *) \
	PARAMETERS_OF(X, glTexParameter, GLenum) PARAMETERS_OF(X, glTextureParameter, GLuint) \
	PARAMETERS_OF(X, glSamplerParameter, GLuint) \
	X(TEXTURES, glTexImage3D, GLenum, GLint, GLint, GLsizei, GLsizei, GLsizei, GLint, PIXELS) \
	X(TEXTURES, glTexSubImage3D, GLenum, GLint, BOX3, PIXELS) \
	X(TEXTURES, glCompressedTexSubImage3D, GLenum, GLint, BOX3, BLOCKS) \
	X(UPLOADS, glTexStorage2D, GLenum, GLsizei, GLenum, GLsizei, GLsizei) \
	X(SETS_STATE, glUseProgram, GLuint) \
	X(SETS_STATE, glUseProgramObjectARB, GLhandleARB) \
	ALSO1(X, NV, gl_current->is_conditional = true, glBeginConditionalRender, GLuint, GLenum) \
	ALSO1(X, NV, gl_current->is_conditional = false, glEndConditionalRender) \
	ALSO1(X, KHR, OPENS_GROUP(d, c), glPushDebugGroup, GLenum, GLuint, GLsizei, \
	      const GLchar *) \
	X(OPENS_GROUP(b, a ?: -1), glPushGroupMarkerEXT, GLsizei, const GLchar *) \
	ALSO1(X, KHR, CLOSES_GROUP, glPopDebugGroup) \
	X(CLOSES_GROUP, glPopGroupMarkerEXT) \
	ALSO1(X, ARB, gl_program_linking(a), glLinkProgram, GLuint) \
	ALSO1(X, OES, gl_program_forget(a), glProgramBinary, GLuint, GLenum, const void *, \
	      GLsizei) \
	X(gl_program_forget(a), glDeleteProgram, GLuint) \
	X((TEXTURES, gl_textures_deleting(a, b)), glDeleteTextures, GLsizei, const GLuint *) \
	X(UPLOADS, glTexImage2D, GLenum, GLint, GLint, GLsizei, GLsizei, GLint, PIXELS) \
	X(UPLOADS, glTexSubImage2D, GLenum, GLint, BOX2, PIXELS) \
	X(UPLOADS_NAMED, glTextureSubImage2D, GLuint, GLint, BOX2, PIXELS) \
	X(UPLOADS_NAMED, glTextureSubImage3D, GLuint, GLint, BOX3, PIXELS) \
	X(UPLOADS_NAMED, glTextureSubImage2DEXT, GLuint, GLenum, GLint, BOX2, PIXELS) \
	X(UPLOADS, glCompressedTexImage2D, GLenum, GLint, GLenum, GLsizei, GLsizei, GLint, \
	  GLsizei, const void *) \
	X(UPLOADS, glCompressedTexSubImage2D, GLenum, GLint, BOX2, BLOCKS) \
	X(UPLOADS_NAMED, glCompressedTextureSubImage2D, GLuint, GLint, BOX2, BLOCKS) \
	X(COPIES_TO_TEXTURE, glCopyTexImage2D, GLenum, GLint, GLenum, BOX2, GLint) \
	X(COPIES_TO_TEXTURE, glCopyTexSubImage2D, GLenum, GLint, GLint, GLint, BOX2) \
	X((TEXTURES, READS), glCopyTexSubImage3D, GLenum, GLint, GLint, GLint, GLint, BOX2) \
	X((READS, UPLOADS_NAMED), glCopyTextureSubImage2D, GLuint, GLint, GLint, GLint, BOX2) \
	X(gl_texture_attaching(b), glBindImageTexture, GLuint, GLuint, GLint, GLboolean, GLint, \
	  GLenum, GLenum) \
	ALSO2(X, EXT, OES, gl_texture_attaching(d), glFramebufferTexture2D, GLenum, GLenum, \
	      GLenum, GLuint, GLint) \
	ALSO3(X, ARB, EXT, OES, gl_texture_attaching(c), glFramebufferTexture, GLenum, GLenum, \
	      GLuint, GLint) \
	X(gl_texture_attaching(c), glFramebufferTextureLayer, GLenum, GLenum, GLuint, GLint, \
	  GLint) \
	X(gl_texture_attaching(d), glFramebufferTexture2DMultisampleEXT, GLenum, GLenum, GLenum, \
	  GLuint, GLint, GLsizei) \
	X(gl_texture_attaching(c), glNamedFramebufferTexture, GLuint, GLenum, GLuint, GLint) \
	X(gl_texture_attaching(c), glNamedFramebufferTextureLayer, GLuint, GLenum, GLuint, GLint, \
	  GLint) \
	ALSO2(X, EXT, OES, RETARGETS, glFramebufferRenderbuffer, GLenum, GLenum, GLenum, GLuint) \
	X(RETARGETS, glNamedFramebufferRenderbuffer, GLuint, GLenum, GLenum, GLuint) \
	ALSO1(X, EXT, RETARGETS, glRenderbufferStorage, GLenum, GLenum, GLsizei, GLsizei) \
	ALSO1(X, EXT, RETARGETS, glRenderbufferStorageMultisample, GLenum, GLsizei, GLenum, \
	      GLsizei, GLsizei) \
	X(RETARGETS, glDrawBuffer, GLenum) \
	ALSO2(X, ARB, EXT, RETARGETS, glDrawBuffers, GLsizei, const GLenum *) \
	X(RETARGETS, glNamedFramebufferDrawBuffer, GLuint, GLenum) \
	X(RETARGETS, glNamedFramebufferDrawBuffers, GLuint, GLsizei, const GLenum *) \
	ALSO1(X, EXT, RETARGETS, glDeleteFramebuffers, GLsizei, const GLuint *) \
	ALSO1(X, EXT, gl_targets_deleting(false, a, b), glDeleteRenderbuffers, GLsizei, \
	      const GLuint *) \
	ALSO1(X, EXT, SHARES, glGenerateMipmap, GLenum) \
	X(SHARES, glGenerateTextureMipmap, GLuint) \
	X(SHARES, glGetTexImage, GLenum, GLint, GLenum, GLenum, void *) \
	X(SHARES, glGetTextureImage, GLuint, GLint, GLenum, GLenum, GLsizei, void *) \
	ALSO1(X, NV, SHARES, glTextureBarrier) \
	X(READS, glReadnPixels, BOX2, GLenum, GLenum, GLsizei, void *)

/* X(ignored, name): written out in entries.c. */
#define GL_SPECIAL_ENTRIES(X) \
	X(, glBegin) X(, glEnd) X(, glCallList) X(, glCallLists) X(, glGetError) X(, glFenceSync)

/* The same, in window.c. These are needed even if no draw is looked at. */
#define GL_WINDOW_ENTRIES(X) \
	X(, glFinish) X(, glFlush) X(, glReadPixels) \
	X(, glXGetProcAddress) X(, glXGetProcAddressARB) X(, glXCreateContext) \
	X(, glXCreateNewContext) X(, glXCreateContextAttribsARB) X(, glXDestroyContext) \
	X(, glXMakeCurrent) X(, glXMakeContextCurrent) X(, glXSwapBuffers) \
	X(, glXSwapBuffersMscOML) \
	X(, eglGetProcAddress) X(, eglCreateContext) X(, eglDestroyContext) X(, eglMakeCurrent) \
	X(, eglChooseConfig) X(, eglReleaseThread) X(, eglSwapBuffers) \
	X(, eglSwapBuffersWithDamageEXT) \
	X(, eglSwapBuffersWithDamageKHR)

#define GL_ENTRIES(X) \
	GL_WINDOW_ENTRIES(X) GL_DRAW_ENTRIES(X) GL_WATCHED_ENTRIES(X) GL_SPECIAL_ENTRIES(X)

#define GL_ENTRY_ID(what, name, ...) ID_##name,
enum gl_entry_id { GL_ENTRIES(GL_ENTRY_ID) GL_NR_ENTRIES };

/* Parameters from types, and the arguments that pass them on. */
#define PICK(_0, _1, _2, _3, _4, _5, _6, _7, _8, _9, _10, _11, _12, _13, _14, _15, n, ...) n
#define COUNT(...) PICK(_, ##__VA_ARGS__, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)
#define JOIN(a, b) a##b
#define EACH(n, X, ...) JOIN(EACH, n)(X, __VA_ARGS__)
#define EACH0(X, ...) X##_NONE
#define EACH1(X, A) X(A, a)
#define EACH2(X, A, B) EACH1(X, A), X(B, b)
#define EACH3(X, A, B, C) EACH2(X, A, B), X(C, c)
#define EACH4(X, A, B, C, D) EACH3(X, A, B, C), X(D, d)
#define EACH5(X, A, B, C, D, E) EACH4(X, A, B, C, D), X(E, e)
#define EACH6(X, A, B, C, D, E, F) EACH5(X, A, B, C, D, E), X(F, f)
#define EACH7(X, A, B, C, D, E, F, G) EACH6(X, A, B, C, D, E, F), X(G, g)
#define EACH8(X, A, B, C, D, E, F, G, H) EACH7(X, A, B, C, D, E, F, G), X(H, h)
#define EACH9(X, A, B, C, D, E, F, G, H, I) EACH8(X, A, B, C, D, E, F, G, H), X(I, i)
#define EACH10(X, A, B, C, D, E, F, G, H, I, J) EACH9(X, A, B, C, D, E, F, G, H, I), X(J, j)
#define EACH11(X, A, B, C, D, E, F, G, H, I, J, K) EACH10(X, A, B, C, D, E, F, G, H, I, J), X(K, k)
#define EACH12(X, A, B, C, D, E, F, G, H, I, J, K, L) \
	EACH11(X, A, B, C, D, E, F, G, H, I, J, K), X(L, l)
#define EACH15(X, A, B, C, D, E, F, G, H, I, J, K, L, M, N, O) \
	EACH12(X, A, B, C, D, E, F, G, H, I, J, K, L), X(M, m), X(N, n), X(O, o)
#define PARAMETER(type, name) type name
#define PARAMETER_NONE void
#define ARGUMENT(type, name) name
#define ARGUMENT_NONE
#define PARAMETERS(...) EACH(COUNT(__VA_ARGS__), PARAMETER, __VA_ARGS__)
#define ARGUMENTS(...) EACH(COUNT(__VA_ARGS__), ARGUMENT, __VA_ARGS__)
/* clang-format on */

#pragma GCC visibility push(hidden)

extern const struct gl_entry {
	const char *name;
	void *own;
} gl_entries[GL_NR_ENTRIES];

/* What each passes its call on to; NULL until that is known. */
extern void *gl_next[GL_NR_ENTRIES];

void *gl_find_next(enum gl_entry_id id);

#pragma GCC visibility pop

#define GL_LAST_WINDOW_ENTRY ID_eglSwapBuffersWithDamageKHR
#define NEXT(name) ((__typeof__(name) *)(gl_next[ID_##name] ?: gl_find_next(ID_##name)))

#endif
