// SPDX-License-Identifier: LGPL-2.1-or-later
/* The GL functions that the layer exports. */
#include "entries.h"
#include "effects.h"

#define IS_WATCHING (!gl_layer.is_idle && gl_current)
#define FIELDS(...) __VA_ARGS__

static bool is_changed_by_effects(GLenum capability)
{
	return capability == GL_BLEND || capability == GL_SCISSOR_TEST || gl_binding_of(capability);
}

// NOLINTBEGIN(bugprone-macro-parentheses,readability-inconsistent-declaration-parameter-name)
#define DEFINE_DRAW(fields, function, ...)                                          \
	void function(PARAMETERS(__VA_ARGS__))                                      \
	{                                                                           \
		if (IS_WATCHING) {                                                  \
			struct gl_call call = { .name = #function, FIELDS fields }; \
                                                                                    \
			if (gl_draw_begin(&call)) {                                 \
				if (!call.is_dropped)                               \
					NEXT(function)(ARGUMENTS(__VA_ARGS__));     \
				gl_draw_end();                                      \
				return;                                             \
			}                                                           \
		}                                                                   \
		NEXT(function)(ARGUMENTS(__VA_ARGS__));                             \
	}

#define DEFINE_WATCHED(action, function, ...)           \
	void function(PARAMETERS(__VA_ARGS__))          \
	{                                               \
		if (IS_WATCHING)                        \
			action;                         \
		NEXT(function)(ARGUMENTS(__VA_ARGS__)); \
	}

GL_DRAW_ENTRIES(DEFINE_DRAW)
GL_WATCHED_ENTRIES(DEFINE_WATCHED)
// NOLINTEND(bugprone-macro-parentheses,readability-inconsistent-declaration-parameter-name)

void glBegin(GLenum mode)
{
	struct gl_call call = { .name = "glBegin", .must_be_made = true };

	if (IS_WATCHING) {
		gl_draw_begin(&call);
		gl_current->is_in_primitive = !gl_current->compiling;
	}
	NEXT(glBegin)(mode);
}

void glEnd(void)
{
	NEXT(glEnd)();
	if (IS_WATCHING) {
		gl_current->is_in_primitive = false;
		if (gl_current->is_in_draw)
			gl_draw_end();
	}
}

void glCallList(GLuint list)
{
	struct gl_call call = { .name = "glCallList", .must_be_made = true };
	bool is_draw = IS_WATCHING && gl_list_describe(list, &call) && gl_draw_begin(&call);

	NEXT(glCallList)(list);
	if (is_draw)
		gl_draw_end();
}

/* Nearly always a line of text, so the lists are not looked up one by one. */
void glCallLists(GLsizei n, GLenum type, const GLvoid *lists)
{
	struct gl_call call = { .name = "glCallLists", .must_be_made = true };
	bool is_draw = false;

	if (IS_WATCHING) {
		call.sets_state = gl_current->share->a_list_sets_state;
		is_draw = gl_draw_begin(&call);
	}
	NEXT(glCallLists)(n, type, lists);
	if (is_draw)
		gl_draw_end();
}

GLenum glGetError(void)
{
	struct gl_context *context = gl_current;
	GLenum error;

	if (!context || !context->nr_errors)
		return NEXT(glGetError)();
	/* The driver would not have recorded an error of a kind that was pending. */
	gl_keep_errors();
	error = context->errors[0];
	memmove(context->errors, context->errors + 1, --context->nr_errors * sizeof(error));
	return error;
}

GLsync glFenceSync(GLenum condition, GLbitfield flags)
{
	if (IS_WATCHING)
		gl_targets_settle(false);
	return NEXT(glFenceSync)(condition, flags);
}

#define ENTRY(what, name, ...) { #name, name },
const struct gl_entry gl_entries[GL_NR_ENTRIES] = { GL_ENTRIES(ENTRY) };
