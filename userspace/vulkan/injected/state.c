// SPDX-License-Identifier: LGPL-2.1-or-later
#include "state.h"
#include "tape.h"
#include "textures.h"

#define ALL_SLOTS UINT64_MAX

static void set_range(struct setting *setting, uint64_t key, uint32_t first, uint32_t count)
{
	setting->key = key;
	if (!count)
		setting->slots = 0;
	else if (first + count <= 64)
		setting->slots = ALL_SLOTS >> (64 - count) << first;
	else
		setting->key |= (uint64_t)first << 48 | (uint64_t)count << 32;
}

static void set_pushed(struct setting *setting, const struct cmd_PushDescriptorSetKHR *push)
{
	setting->key = push->pipelineBindPoint + ((uint64_t)push->set << 32);
	setting->slots = 0;
	for (uint32_t i = 0; i < push->descriptorWriteCount; i++) {
		const VkWriteDescriptorSet *write = &push->pDescriptorWrites[i];

		setting->slots |= 1ULL << write->dstBinding % 64;
		/* What the bits cannot tell apart is replaced only by its like. */
		setting->key += (uint64_t)(write->dstArrayElement * 251 + write->dstBinding / 64)
				<< 40;
	}
}

#define RANGE(name, key, first, count)                                     \
	case COMMAND_##name: {                                             \
		const struct cmd_##name *given = ARGUMENTS(name, command); \
                                                                           \
		set_range(&setting, key, given->first, given->count);      \
		break;                                                     \
	}
#define FACES(name)                                                 \
	case COMMAND_##name:                                        \
		setting.slots = ARGUMENTS(name, command)->faceMask; \
		break;

static struct setting setting_of(const struct command *command)
{
	struct setting setting = { .command = command, .slots = ALL_SLOTS };

	switch (command->id) {
		/* clang-format off */
	RANGE(BindDescriptorSets, given->pipelineBindPoint, firstSet, descriptorSetCount)
	RANGE(SetDescriptorBufferOffsetsEXT, given->pipelineBindPoint, firstSet, setCount)
	RANGE(PushConstants, given->stageFlags, offset / 4, size / 4)
	RANGE(BindVertexBuffers, 0, firstBinding, bindingCount)
	RANGE(BindVertexBuffers2, 0, firstBinding, bindingCount)
	RANGE(BindTransformFeedbackBuffersEXT, 0, firstBinding, bindingCount)
	RANGE(SetViewport, 0, firstViewport, viewportCount)
	RANGE(SetViewportWScalingNV, 0, firstViewport, viewportCount)
	RANGE(SetViewportSwizzleNV, 0, firstViewport, viewportCount)
	RANGE(SetViewportShadingRatePaletteNV, 0, firstViewport, viewportCount)
	RANGE(SetScissor, 0, firstScissor, scissorCount)
	RANGE(SetExclusiveScissorNV, 0, firstExclusiveScissor, exclusiveScissorCount)
	RANGE(SetDiscardRectangleEXT, 0, firstDiscardRectangle, discardRectangleCount)
	RANGE(SetColorBlendEnableEXT, 0, firstAttachment, attachmentCount)
	RANGE(SetColorBlendEquationEXT, 0, firstAttachment, attachmentCount)
	RANGE(SetColorBlendAdvancedEXT, 0, firstAttachment, attachmentCount)
	RANGE(SetColorWriteMaskEXT, 0, firstAttachment, attachmentCount)
	FACES(SetStencilCompareMask)
	FACES(SetStencilWriteMask)
	FACES(SetStencilReference)
	FACES(SetStencilOp)
		/* clang-format on */
	case COMMAND_BindPipeline:
		setting.key = ARGUMENTS(BindPipeline, command)->pipelineBindPoint;
		break;
	case COMMAND_BindDescriptorBufferEmbeddedSamplersEXT:
		set_range(&setting,
			  ARGUMENTS(BindDescriptorBufferEmbeddedSamplersEXT, command)
				  ->pipelineBindPoint,
			  ARGUMENTS(BindDescriptorBufferEmbeddedSamplersEXT, command)->set, 1);
		break;
	case COMMAND_PushDescriptorSetKHR:
		set_pushed(&setting, ARGUMENTS(PushDescriptorSetKHR, command));
		break;
	}
	return setting;
}

/* A copy of the command with @array copied too, called @changed; or a return of the command. */
#define CHANGE(name, array, count)                                                     \
	struct cmd_##name *changed = arena_copy(arena, command, sizeof(*changed));     \
	if (changed)                                                                   \
		changed->array = arena_copy(arena, changed->array,                     \
					    changed->count * sizeof(*changed->array)); \
	if (!changed || !changed->array)                                               \
	return command

static const struct command *with_pipeline(struct state *state, const struct command *command)
{
	struct cmd_BindPipeline *changed =
		arena_copy(&state->batch->arena, command, sizeof(*changed));

	if (!changed || !state->pipeline ||
	    changed->pipelineBindPoint != VK_PIPELINE_BIND_POINT_GRAPHICS)
		return command;
	changed->pipeline = pipeline_with(state->pipeline, state->active) ?: changed->pipeline;
	return &changed->head;
}

static const struct command *with_effects(struct state *state, struct setting *setting)
{
	const struct command *command = setting->command;
	struct arena *arena = &state->batch->arena;
	__u32 viewport = state->active & FRAMES_BIT(FRAMES_VIEWPORT_1X1);
	__u32 scissor = state->active & FRAMES_BIT(FRAMES_SCISSOR_1X1);
	__u32 textures = state->active & TEXTURE_EFFECTS;
	unsigned int id = command->id;

	setting->found = 0;
	if (id == COMMAND_BindPipeline && state->active & PIPELINE_EFFECTS)
		return with_pipeline(state, command);
	if (id == COMMAND_SetViewport && viewport) {
		CHANGE(SetViewport, pViewports, viewportCount);
		shrink_viewports(changed->pViewports, changed->viewportCount);
		return &changed->head;
	}
	if (id == COMMAND_SetViewportWithCount && viewport) {
		CHANGE(SetViewportWithCount, pViewports, viewportCount);
		shrink_viewports(changed->pViewports, changed->viewportCount);
		return &changed->head;
	}
	if (id == COMMAND_SetScissor && scissor) {
		CHANGE(SetScissor, pScissors, scissorCount);
		shrink_scissors(changed->pScissors, changed->scissorCount);
		return &changed->head;
	}
	if (id == COMMAND_SetScissorWithCount && scissor) {
		CHANGE(SetScissorWithCount, pScissors, scissorCount);
		shrink_scissors(changed->pScissors, changed->scissorCount);
		return &changed->head;
	}
	if (id == COMMAND_SetColorBlendEnableEXT &&
	    state->active & FRAMES_BIT(FRAMES_NO_BLENDING)) {
		CHANGE(SetColorBlendEnableEXT, pColorBlendEnables, attachmentCount);
		memset((void *)changed->pColorBlendEnables, 0,
		       changed->attachmentCount * sizeof(VkBool32));
		return &changed->head;
	}
	if (id == COMMAND_BindDescriptorSets && textures &&
	    setting->key == VK_PIPELINE_BIND_POINT_GRAPHICS) {
		CHANGE(BindDescriptorSets, pDescriptorSets, descriptorSetCount);
		for (uint32_t i = 0; i < changed->descriptorSetCount; i++)
			((VkDescriptorSet *)changed->pDescriptorSets)[i] =
				textures_set(state->batch, changed->pDescriptorSets[i], textures,
					     &setting->found);
		return &changed->head;
	}
	if (id == COMMAND_PushDescriptorSetKHR && textures &&
	    (uint32_t)setting->key == VK_PIPELINE_BIND_POINT_GRAPHICS) {
		CHANGE(PushDescriptorSetKHR, pDescriptorWrites, descriptorWriteCount);
		textures_writes(state->batch, changed, textures, &setting->found);
		return &changed->head;
	}
	return command;
}

static void give(struct state *state, struct setting *setting)
{
	registry_play(&state->batch->queue->device->next, state->buffer,
		      with_effects(state, setting));
}

static void observe(struct state *state, const struct setting *setting)
{
	const struct cmd_SetColorBlendEnableEXT *blend =
		ARGUMENTS(SetColorBlendEnableEXT, setting->command);

	if (setting->command->id == COMMAND_BindPipeline &&
	    setting->key == VK_PIPELINE_BIND_POINT_GRAPHICS)
		state->pipeline = OBJECT_FIND(state->batch->queue->device, PIPELINE,
					      ARGUMENTS(BindPipeline, setting->command)->pipeline);
	if (setting->command->id != COMMAND_SetColorBlendEnableEXT)
		return;
	state->blending &= ~setting->slots;
	for (uint32_t i = 0; i < blend->attachmentCount; i++)
		state->blending |= (uint64_t) !!blend->pColorBlendEnables[i]
				   << (blend->firstAttachment + i) % 64;
}

void state_take(struct state *state, const struct command *command)
{
	struct setting setting, *slot;
	size_t kept = 0;

	if (!state->is_kept) {
		registry_play(&state->batch->queue->device->next, state->buffer, command);
		return;
	}
	setting = setting_of(command);
	observe(state, &setting);
	if (state->buffer)
		give(state, &setting);
	vector_for_each(old, &state->settings) {
		if (old->command->id == command->id && old->key == setting.key)
			old->slots &= ~setting.slots;
		if (old->slots)
			state->settings.items[kept++] = *old;
	}
	state->settings.count = kept;
	slot = vector_add(&state->settings);
	if (slot)
		*slot = setting;
	else
		batch_fail(state->batch, VK_ERROR_OUT_OF_HOST_MEMORY);
}

void state_apply(struct state *state, VkCommandBuffer buffer, __u32 effects)
{
	effects &= PIPELINE_EFFECTS | TEXTURE_EFFECTS;
	if (state->buffer == buffer && state->active == effects)
		return;
	state->buffer = buffer;
	state->active = effects;
	vector_for_each(setting, &state->settings)
		give(state, setting);
}

const char *state_why_not(const struct state *state)
{
	struct pipeline *pipeline = state->pipeline;
	__u32 effects = state->active, dynamic;
	unsigned int found = 0;

	if (!effects)
		return "Vulkan has no such experiment";
	if (!pipeline)
		return "the draw has no pipeline that xpmu's layer knows";
	dynamic = pipeline->dynamic & ~(state->blending ? 0 : FRAMES_BIT(FRAMES_NO_BLENDING));
	if (effects & pipeline->fixed && !pipeline_with(pipeline, effects))
		return "the draw's pipeline could not be made again with the change";
	if (effects & (dynamic | pipeline->fixed))
		return NULL;
	if (effects & TEXTURE_EFFECTS) {
		vector_for_each(setting, &state->settings)
			found |= setting->found;
		return pipeline->samples ? textures_why_not(effects, found) :
					   "the draw uses no textures";
	}
	if (pipeline->discards)
		return FRAMES_NOT_RASTERIZED;
	return effects & FRAMES_BIT(FRAMES_NO_BLENDING) ? "the draw does not blend" :
							  FRAMES_NO_FRAGMENT_SHADER;
}
