/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the layer and the back end must agree on, about traces and their frames. */
#ifndef XPMU_GL_TRACES_H
#define XPMU_GL_TRACES_H

/* In the replay of a trace that never swaps: the name of the call that ends its frames. */
#define GL_FRAME_END_ENVIRONMENT "XPMU_GL_FRAME_END"
/* The samples of the window, which eglretrace would leave out. */
#define GL_SAMPLES_ENVIRONMENT "XPMU_GL_SAMPLES"
/* Set if the replayer cannot play the frame a second time. */
#define GL_ONE_PLAY_ENVIRONMENT "XPMU_GL_ONE_PLAY"
/* The folder for traces, which are called PID-glx.trace and PID-egl.trace. */
#define GL_TRACE_FOLDER_ENVIRONMENT "XPMU_GL_TRACE_FOLDER"

/* The layer leaves this and a number in a trace, since the replayer must be told. */
#define GL_SAMPLES_MARKER "xpmu: samples "

/* The likeliest first. */
enum gl_frame_end {
	GL_END_SWAP,
	GL_END_FINISH,
	GL_END_READ,
	GL_END_FLUSH,
	GL_NR_ENDS
};

static inline const char *gl_frame_end_name(enum gl_frame_end end)
{
	return (const char *[]){ "swap", "glFinish", "glReadPixels", "glFlush" }[end];
}

/* One swap decides it. Otherwise a rare call, as made while loading, gives way to a common one. */
static inline enum gl_frame_end gl_frame_end_choose(const unsigned long counts[GL_NR_ENDS])
{
	enum gl_frame_end best = GL_END_FINISH;

	if (counts[GL_END_SWAP])
		return GL_END_SWAP;
	for (enum gl_frame_end end = GL_END_READ; end < GL_NR_ENDS; end++) {
		if (counts[end] > 16 * counts[best])
			best = end;
	}
	return best;
}

#endif
