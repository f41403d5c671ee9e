// SPDX-License-Identifier: LGPL-2.1-or-later
/* The functions of GLX and EGL that the layer exports, and the others that can end a frame. */
#include "effects.h"
#include "entries.h"

// NOLINTBEGIN(bugprone-macro-parentheses,readability-inconsistent-declaration-parameter-name)
#define DEFINE_GET_PROC_ADDRESS(function, name_type)                          \
	__GLXextFuncPtr function(name_type name)                              \
	{                                                                     \
		return gl_interpose((const char *)name, NEXT(function)(name), \
				    __builtin_return_address(0));             \
	}

#define DEFINE_CREATE(type, function, is_egl, share, ...)              \
	type function(PARAMETERS(__VA_ARGS__))                         \
	{                                                              \
		type context = NEXT(function)(ARGUMENTS(__VA_ARGS__)); \
                                                                       \
		if (context)                                           \
			gl_context_created(context, share, is_egl);    \
		return context;                                        \
	}

#define DEFINE_BIND(type, function, is_egl, context, display, surface, ...)                     \
	type function(PARAMETERS(__VA_ARGS__))                                                  \
	{                                                                                       \
		type is_done;                                                                   \
                                                                                                \
		gl_context_leaving();                                                           \
		is_done = NEXT(function)(ARGUMENTS(__VA_ARGS__));                               \
		if (is_done)                                                                    \
			gl_context_entered(context, is_egl, display, (unsigned long)(surface)); \
		return is_done;                                                                 \
	}

static void end_frame(const enum gl_frame_end *end)
{
	if (*end != GL_NR_ENDS)
		gl_frame_ended(*end);
}

/* If the call ends a frame, the next begins when the function returns. */
#define MAY_END_FRAME(kind)                                                 \
	enum gl_frame_end end __attribute__((cleanup(end_frame), unused)) = \
		gl_frame_ending(kind) ? (kind) : GL_NR_ENDS

#define DEFINE_END(type, function, kind, ...)                  \
	type function(PARAMETERS(__VA_ARGS__))                 \
	{                                                      \
		MAY_END_FRAME(kind);                           \
                                                               \
		return NEXT(function)(ARGUMENTS(__VA_ARGS__)); \
	}

/* clang-format off */
DEFINE_GET_PROC_ADDRESS(glXGetProcAddress, const GLubyte *)
DEFINE_GET_PROC_ADDRESS(glXGetProcAddressARB, const GLubyte *)
DEFINE_GET_PROC_ADDRESS(eglGetProcAddress, const char *)

DEFINE_CREATE(GLXContext, glXCreateContext, false, c, Display *, XVisualInfo *, GLXContext, Bool)
DEFINE_CREATE(GLXContext, glXCreateNewContext, false, d, Display *, GLXFBConfig, int, GLXContext,
	      Bool)
DEFINE_CREATE(GLXContext, glXCreateContextAttribsARB, false, c, Display *, GLXFBConfig, GLXContext,
	      Bool, const int *)
DEFINE_CREATE(EGLContext, eglCreateContext, true, c, EGLDisplay, EGLConfig, EGLContext,
	      const EGLint *)

DEFINE_BIND(Bool, glXMakeCurrent, false, c, a, b, Display *, GLXDrawable, GLXContext)
DEFINE_BIND(Bool, glXMakeContextCurrent, false, d, a, b, Display *, GLXDrawable, GLXDrawable,
	    GLXContext)
DEFINE_BIND(EGLBoolean, eglMakeCurrent, true, d, a, b, EGLDisplay, EGLSurface, EGLSurface,
	    EGLContext)
DEFINE_BIND(EGLBoolean, eglReleaseThread, true, NULL, NULL, 0)

DEFINE_END(void, glXSwapBuffers, GL_END_SWAP, Display *, GLXDrawable)
DEFINE_END(int64_t, glXSwapBuffersMscOML, GL_END_SWAP, Display *, GLXDrawable, int64_t, int64_t,
	   int64_t)
DEFINE_END(EGLBoolean, eglSwapBuffers, GL_END_SWAP, EGLDisplay, EGLSurface)
DEFINE_END(EGLBoolean, eglSwapBuffersWithDamageEXT, GL_END_SWAP, EGLDisplay, EGLSurface,
	   const EGLint *, EGLint)
DEFINE_END(EGLBoolean, eglSwapBuffersWithDamageKHR, GL_END_SWAP, EGLDisplay, EGLSurface,
	   const EGLint *, EGLint)
DEFINE_END(void, glFinish, GL_END_FINISH)
DEFINE_END(void, glFlush, GL_END_FLUSH)
DEFINE_END(void, glReadPixels, GL_END_READ, BOX2, GLenum, GLenum, void *)
/* clang-format on */
// NOLINTEND(bugprone-macro-parentheses,readability-inconsistent-declaration-parameter-name)

void glXDestroyContext(Display *dpy, GLXContext ctx)
{
	gl_context_destroyed(ctx);
	NEXT(glXDestroyContext)(dpy, ctx);
}

EGLBoolean eglDestroyContext(EGLDisplay dpy, EGLContext ctx)
{
	gl_context_destroyed(ctx);
	return NEXT(eglDestroyContext)(dpy, ctx);
}

EGLBoolean eglChooseConfig(EGLDisplay dpy, const EGLint *attrib_list, EGLConfig *configs,
			   EGLint config_size, EGLint *num_config)
{
	EGLint samples = gl_replay_samples(), wanted[128];
	size_t count = 0;

	if (!samples || !attrib_list)
		return NEXT(eglChooseConfig)(dpy, attrib_list, configs, config_size, num_config);
	for (const EGLint *pair = attrib_list; *pair != EGL_NONE && count + 5 <= COUNT_OF(wanted);
	     pair += 2) {
		if (*pair != EGL_SAMPLES && *pair != EGL_SAMPLE_BUFFERS) {
			wanted[count++] = pair[0];
			wanted[count++] = pair[1];
		}
	}
	memcpy(wanted + count, (EGLint[]){ EGL_SAMPLES, samples, EGL_NONE }, 3 * sizeof(*wanted));
	return (NEXT(eglChooseConfig)(dpy, wanted, configs, config_size, num_config) &&
		*num_config) ||
	       NEXT(eglChooseConfig)(dpy, attrib_list, configs, config_size, num_config);
}
