// SPDX-License-Identifier: LGPL-2.1-or-later
/* The effects that are a matter of plain state. */
#include <sys/param.h>

#include "effects.h"

#define MAX_VIEWPORTS 32

static struct {
	GLfloat viewports[MAX_VIEWPORTS][4];
	GLint scissors[MAX_VIEWPORTS][4];
	__u32 scissor_tests, blends;
	bool is_conditional;
} saved;

static int nr_viewports(void)
{
	return MIN(gl_current->nr_viewports, MAX_VIEWPORTS);
}

/* A bit for each of the @count indices at which @capability is on. */
static __u32 get_enabled(GLenum capability, int count)
{
	__u32 bits = GL(IsEnabled, capability);

	for (int i = 1; i < count; i++)
		bits |= (__u32)GL(IsEnabledi, capability, i) << i;
	return bits;
}

static void set_enabled(GLenum capability, int count, __u32 bits)
{
	gl_set_enabled(capability, bits & 1);
	for (int i = 1; i < count; i++) {
		if ((bits >> i ^ bits) & 1)
			(bits & 1 ? DRIVER(glDisablei) : DRIVER(glEnablei))(capability, i);
	}
}

const char *gl_viewport_apply(struct gl_call *call, __u32 effects)
{
	(void)call, (void)effects;
	GL(GetFloatv, GL_VIEWPORT, saved.viewports[0]);
	for (int i = 1; i < nr_viewports(); i++)
		GL_OR_ES(GetFloati_v, OES, GL_VIEWPORT, i, saved.viewports[i]);
	GL(Viewport, (GLint)saved.viewports[0][0], (GLint)saved.viewports[0][1], 1, 1);
	return NULL;
}

void gl_viewport_undo(void)
{
	const GLfloat *first = saved.viewports[0];

	if (nr_viewports() > 1)
		GL_OR_ES(ViewportArrayv, OES, 0, nr_viewports(), (const GLfloat *)saved.viewports);
	else
		GL(Viewport, (GLint)first[0], (GLint)first[1], (GLint)first[2], (GLint)first[3]);
}

const char *gl_scissor_apply(struct gl_call *call, __u32 effects)
{
	(void)call, (void)effects;
	saved.scissor_tests = get_enabled(GL_SCISSOR_TEST, nr_viewports());
	GL(GetIntegerv, GL_SCISSOR_BOX, saved.scissors[0]);
	for (int i = 1; i < nr_viewports(); i++)
		GL(GetIntegeri_v, GL_SCISSOR_BOX, i, saved.scissors[i]);
	GL(Enable, GL_SCISSOR_TEST);
	GL(Scissor, 0, 0, 1, 1);
	return NULL;
}

void gl_scissor_undo(void)
{
	const GLint *first = saved.scissors[0];

	set_enabled(GL_SCISSOR_TEST, nr_viewports(), saved.scissor_tests);
	if (nr_viewports() > 1)
		GL_OR_ES(ScissorArrayv, OES, 0, nr_viewports(), (const GLint *)saved.scissors);
	else
		GL(Scissor, first[0], first[1], first[2], first[3]);
}

static int nr_blends(void)
{
	return gl_current->has.indexed_blending ? gl_current->nr_draw_buffers : 1;
}

const char *gl_blending_apply(struct gl_call *call, __u32 effects)
{
	(void)call, (void)effects;
	saved.blends = get_enabled(GL_BLEND, nr_blends());
	if (!saved.blends)
		return "the draw does not blend";
	GL(Disable, GL_BLEND);
	return NULL;
}

void gl_blending_undo(void)
{
	if (saved.blends)
		set_enabled(GL_BLEND, nr_blends(), saved.blends);
}

/* An occlusion query that nothing passed. */
static bool make_false_condition(void)
{
	GLuint query, passed;

	gl_pass_pause();
	gl_guard_begin();
	GL(GenQueries, 1, &query);
	GL(BeginQuery, GL_SAMPLES_PASSED, query);
	if (GL(IsQuery, query)) {
		GL(EndQuery, GL_SAMPLES_PASSED);
		GL(GetQueryObjectuiv, query, GL_QUERY_RESULT, &passed);
	}
	if (gl_guard_end())
		gl_current->false_condition = query;
	else
		GL(DeleteQueries, 1, &query);
	gl_pass_resume();
	return gl_current->false_condition;
}

/* Between glBegin() and glEnd(), and in lists, are also calls whose effects must last. */
const char *gl_dropping_apply(struct gl_call *call, __u32 effects)
{
	(void)effects;
	saved.is_conditional = false;
	if (!call->must_be_made) {
		call->is_dropped = true;
		return NULL;
	}
	if (!gl_current->has.conditions)
		return "dropping glBegin() or a display list needs OpenGL 3.0";
	if (gl_current->is_conditional || !(gl_current->false_condition || make_false_condition()))
		return "the program's own occlusion query is in the way";
	GL(BeginConditionalRender, gl_current->false_condition, GL_QUERY_WAIT);
	saved.is_conditional = true;
	return NULL;
}

void gl_dropping_undo(void)
{
	if (saved.is_conditional)
		GL(EndConditionalRender);
}
