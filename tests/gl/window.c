// SPDX-License-Identifier: GPL-2.0-or-later
/* With LINKED, the program links to the GL libraries. Without, it knows them by name alone. */
#include "scene.h"

#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/glx.h>
#include <dlfcn.h>
#include <err.h>
#include <pthread.h>
#include <string.h>

struct scene_calls gl;

static Display *x_display;
static Window x_window;
static EGLDisplay display;
static EGLSurface surface;
static EGLContext context;
static EGLConfig config;

static bool window_is(const char *kind)
{
	return !strcmp(options.window, kind);
}

#ifdef LINKED
#define EXPORTED(library, name) (name)
#else
static void *exported(const char *library, const char *name)
{
	void *handle = dlopen(library, RTLD_LAZY | RTLD_LOCAL);

	if (!handle)
		errx(1, "%s", dlerror());
	return dlsym(handle, name);
}

#define EXPORTED(library, name) ((__typeof__(name) *)exported(library, #name))
#endif
#define GLX(name) EXPORTED("libGL.so.1", glX##name)
#define EGL(name) EXPORTED("libEGL.so.1", egl##name)

static void *proc_address(const char *name)
{
	return window_is("glx") ? (void *)GLX(GetProcAddressARB)((const GLubyte *)name) :
				  (void *)EGL(GetProcAddress)(name);
}

static void load_calls(void)
{
	__attribute__((unused)) const char *library = scene_is_es() ? "libGLESv2.so.2" :
								      "libGL.so.1";

#define LOAD_PROC(name) gl.name = proc_address("gl" #name);
#define LOAD_EXPORTED(name) gl.name = EXPORTED(library, gl##name);
	if (!strcmp(options.load, "proc")) {
		SCENE_CALLS(LOAD_PROC)
	} else {
		SCENE_CALLS(LOAD_EXPORTED)
	}
}

static void open_display(void)
{
	x_display = XOpenDisplay(NULL);
	if (!x_display)
		errx(1, "no X display");
}

static void create_window(Visual *visual, int depth)
{
	Window root = DefaultRootWindow(x_display);
	XSetWindowAttributes attributes = { .colormap = XCreateColormap(x_display, root, visual,
									AllocNone) };

	x_window = XCreateWindow(x_display, root, 0, 0, options.size, options.size, 0, depth,
				 InputOutput, visual, CWColormap | CWBorderPixel, &attributes);
	XMapWindow(x_display, x_window);
}

static void open_glx(void)
{
	int wanted[] = { GLX_RGBA, GLX_DOUBLEBUFFER, GLX_RED_SIZE,    8,   GLX_DEPTH_SIZE,
			 24,	   GLX_SAMPLES,	     options.samples, None };
	XVisualInfo *visual;

	open_display();
	visual = GLX(ChooseVisual)(x_display, DefaultScreen(x_display), wanted);
	if (!visual)
		errx(1, "no GLX visual");
	create_window(visual->visual, visual->depth);
	if (!GLX(MakeCurrent)(x_display, x_window,
			      GLX(CreateContext)(x_display, visual, NULL, True)))
		errx(1, "no GLX context");
}

static EGLContext create_context(EGLContext share)
{
	const EGLint es[] = { EGL_CONTEXT_MAJOR_VERSION, 3, EGL_NONE };
	const EGLint core[] = { EGL_CONTEXT_MAJOR_VERSION, 4, EGL_CONTEXT_MINOR_VERSION, 3,
				EGL_NONE };
	const EGLint *version = strcmp(options.api, "core") ? NULL : core;

	EGL(BindAPI)(scene_is_es() ? EGL_OPENGL_ES_API : EGL_OPENGL_API);
	return EGL(CreateContext)(display, config, share, scene_is_es() ? es : version);
}

static void open_egl(void)
{
	const EGLint size[] = { EGL_WIDTH, options.size, EGL_HEIGHT, options.size, EGL_NONE };
	/* clang-format off */
	const EGLint wanted[] = {
		EGL_SURFACE_TYPE, window_is("egl") ? EGL_WINDOW_BIT : EGL_PBUFFER_BIT,
		EGL_RENDERABLE_TYPE, scene_is_es() ? EGL_OPENGL_ES2_BIT : EGL_OPENGL_BIT,
		EGL_DEPTH_SIZE, 24, EGL_SAMPLES, options.samples, EGL_NONE,
	};
	/* clang-format on */
	EGLint count, red = 0;
	EGLConfig all[256];

	if (window_is("egl"))
		open_display();
	display = EGL(GetPlatformDisplay)(x_display ? EGL_PLATFORM_X11_KHR :
						      EGL_PLATFORM_SURFACELESS_MESA,
					  x_display, NULL);
	if (!EGL(Initialize)(display, NULL, NULL) ||
	    !EGL(ChooseConfig)(display, wanted, all, 256, &count))
		errx(1, "no EGL display");
	for (int i = 0; i < count && red != 8; i++) {
		config = all[i];
		EGL(GetConfigAttrib)(display, config, EGL_RED_SIZE, &red);
	}
	if (x_display) {
		create_window(DefaultVisual(x_display, 0), DefaultDepth(x_display, 0));
		surface = EGL(CreateWindowSurface)(display, config, x_window, NULL);
	} else if (window_is("pbuffer")) {
		surface = EGL(CreatePbufferSurface)(display, config, size);
	}
	context = create_context(EGL_NO_CONTEXT);
	if (!context || !EGL(MakeCurrent)(display, surface, surface, context))
		errx(1, "no EGL context");
}

void window_open(void)
{
	if (window_is("glx"))
		open_glx();
	else
		open_egl();
	load_calls();
}

void window_end_frame(void)
{
	if (window_is("glx"))
		GLX(SwapBuffers)(x_display, x_window);
	else if (window_is("egl"))
		EGL(SwapBuffers)(display, surface);
	else
		gl.Finish();
}

static struct {
	pthread_barrier_t turn;
	void (*job)(void);
} beside;

static void *work_beside(void *unused)
{
	if (!EGL(MakeCurrent)(display, NULL, NULL, create_context(context)))
		errx(1, "no second context");
	for (;;) {
		pthread_barrier_wait(&beside.turn);
		beside.job();
		pthread_barrier_wait(&beside.turn);
	}
	return unused;
}

void window_run_beside(void (*job)(void))
{
	pthread_t thread;

	if (!beside.job) {
		pthread_barrier_init(&beside.turn, NULL, 2);
		pthread_create(&thread, NULL, work_beside, NULL);
	}
	beside.job = job;
	pthread_barrier_wait(&beside.turn);
	pthread_barrier_wait(&beside.turn);
}
