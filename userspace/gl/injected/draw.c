// SPDX-License-Identifier: LGPL-2.1-or-later
/* What happens around one draw. */
#include <stdio.h>

#include "effects.h"

static const struct family {
	__u32 effects;
	const char *(*apply)(struct gl_call *call, __u32 effects);
	void (*undo)(void);
} families[] = {
	{ GL_TEXTURE_EFFECTS, gl_sampling_apply, gl_sampling_undo },
	{ FRAMES_BIT(FRAMES_SIMPLE_SHADER), gl_shader_apply, gl_shader_undo },
	{ FRAMES_BIT(FRAMES_VIEWPORT_1X1), gl_viewport_apply, gl_viewport_undo },
	{ FRAMES_BIT(FRAMES_SCISSOR_1X1), gl_scissor_apply, gl_scissor_undo },
	{ FRAMES_BIT(FRAMES_NO_BLENDING), gl_blending_apply, gl_blending_undo },
	{ FRAMES_BIT(FRAMES_NO_DRAWS), gl_dropping_apply, gl_dropping_undo },
};

/* Of the draw under way. */
static __u32 applied;

static const char *refuse(const struct gl_call *call, const struct family *family)
{
	bool drops = HAS_EFFECT(family->effects, NO_DRAWS);

	if (call->kind == FRAMES_CLEAR || call->kind == FRAMES_BLIT)
		return "it does not apply to clears and blits";
	if (call->kind == FRAMES_DISPATCH && !drops)
		return "a dispatch draws no pixels";
	if (call->sets_state && !drops)
		return "the display list sets its own state";
	return NULL;
}

/* Returns NULL if any of @effects took hold. */
static const char *apply(struct gl_call *call, __u32 effects)
{
	const char *why_not = NULL, *reason;
	bool took_hold = false;

	for (__u32 left = effects; left; left &= left - 1) {
		reason = gl_device_refusal(__builtin_ctz(left));
		if (reason)
			effects &= ~FRAMES_BIT(__builtin_ctz(left));
		why_not = why_not ?: reason;
	}
	if (gl_layer.order.effects & GL_TARGET_EFFECTS) {
		reason = gl_targets_apply(call, effects & GL_TARGET_EFFECTS);
		took_hold = (effects & GL_TARGET_EFFECTS) && !reason;
		why_not = why_not ?: reason;
	}
	for (const struct family *family = families; family < families + COUNT_OF(families);
	     family++) {
		if (!(effects & family->effects))
			continue;
		reason = refuse(call, family);
		if (!reason) {
			reason = family->apply(call, effects);
			applied |= family->effects;
		}
		took_hold |= !reason;
		why_not = why_not ?: reason;
	}
	return took_hold ? NULL : why_not;
}

bool gl_draw_begin(struct gl_call *call)
{
	struct gl_context *context = gl_current;
	const char *why_not = NULL;

	if (context->compiling) {
		gl_list_note(true, call->sets_state);
		return false;
	}
	if (!context->is_in_primitive && (call->kind != FRAMES_DRAW || call->sets_state))
		gl_sampling_release();
	if (call->texture)
		gl_texture_changing(call->texture);
	if (context->is_in_primitive || context->is_in_draw)
		return false;
	pthread_mutex_lock(&gl_layer.lock);
	if (!gl_layer.is_in_pass) {
		pthread_mutex_unlock(&gl_layer.lock);
		return false;
	}
	context->is_in_draw = true;
	if (gl_replay_is_first_play())
		gl_targets_save(call);
	gl_pass_draw_target(call);
	if (gl_layer.order.effects)
		why_not = apply(call, frames_order_effects(&gl_layer.order, gl_layer.nr_draws));
	gl_layer.nr_draws++;
	gl_pass_draw_begin(call, why_not);
	return true;
}

void gl_draw_end(void)
{
	gl_pass_draw_end();
	for (size_t i = COUNT_OF(families); applied && i--;) {
		if (applied & families[i].effects)
			families[i].undo();
	}
	applied = 0;
	gl_targets_undo();
	gl_current->is_in_draw = false;
	pthread_mutex_unlock(&gl_layer.lock);
}
