// SPDX-License-Identifier: LGPL-2.1-or-later
/* What display lists hold. Calling one is one draw, since the layer cannot get inside it. */
#include "effects.h"

struct gl_list {
	GLuint name;
	UT_hash_handle hh;
	bool draws, sets_state;
};

void gl_list_begin(GLuint name)
{
	GL_LOCKED;
	struct gl_list *list = name ? GL_ENTRY_OF(gl_current->share->lists, name) : NULL;

	/* While it is open, the layer's own calls would be compiled into it. */
	gl_targets_settle(true);
	gl_current->compiling = list;
	if (list) {
		list->draws = false;
		list->sets_state = false;
	}
}

void gl_list_note(bool draws, bool sets_state)
{
	struct gl_list *list = gl_current->compiling;

	if (list) {
		list->draws |= draws;
		list->sets_state |= sets_state;
		gl_current->share->a_list_sets_state |= sets_state;
	}
}

bool gl_list_describe(GLuint name, struct gl_call *call)
{
	GL_LOCKED;
	struct gl_list *list;

	HASH_FIND_INT(gl_current->share->lists, &name, list);
	/* glXUseXFont() makes lists out of sight, and a list may call one that is yet to come. */
	if (!list) {
		call->sets_state = gl_current->compiling;
		return true;
	}
	call->sets_state = list->sets_state;
	gl_list_note(false, list->sets_state);
	return list->draws;
}

void gl_lists_free(struct gl_share *share)
{
	xpmu_hash_free(share->lists, free);
}
