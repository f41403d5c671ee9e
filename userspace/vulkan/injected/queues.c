// SPDX-License-Identifier: LGPL-2.1-or-later
#include <xpmu.h>

#include "queues.h"

static void VKAPI_CALL begin_label(VkQueue handle, const VkDebugUtilsLabelEXT *label)
{
	struct queue *queue = queue_of(handle);

	if (queue)
		frames_labels_push(&queue->labels, label->pLabelName, -1);
	device_of(handle)->next.QueueBeginDebugUtilsLabelEXT(handle, label);
}

static void VKAPI_CALL end_label(VkQueue handle)
{
	struct queue *queue = queue_of(handle);

	if (queue)
		frames_labels_pop(&queue->labels);
	device_of(handle)->next.QueueEndDebugUtilsLabelEXT(handle);
}

static struct batch *intercept(VkQueue handle, struct buffer_list *lists, uint32_t count)
{
	struct queue *queue = queue_of(handle);

	LOCKED;
	if (!queue)
		return NULL;
	if (layer_role == FRAMES_LIVE)
		return live_submit(queue, lists, count);
	replay_submit(queue, lists, count);
	return NULL;
}

static VkResult follow_up(struct batch *batch, VkFence programs_fence, VkResult result)
{
	VkResult fenced = result;

	if (!batch)
		return result;
	if (!result && programs_fence)
		fenced = batch->queue->device->next.QueueSubmit(batch->queue->handle, 0, NULL,
								batch->fence);
	live_submitted(batch, fenced);
	return result;
}

/* Those have rules for each buffer that the layer's own would break. */
static bool is_special(const VkSubmitInfo *info)
{
	const VkProtectedSubmitInfo *protection =
		chain_find(info->pNext, VK_STRUCTURE_TYPE_PROTECTED_SUBMIT_INFO);

	return (protection && protection->protectedSubmit) ||
	       chain_find(info->pNext, VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO);
}

static VkResult VKAPI_CALL submit(VkQueue handle, uint32_t count, const VkSubmitInfo *given,
				  VkFence fence)
{
	struct device *device = device_of(handle);
	struct arena arena = { .device = device };
	VkSubmitInfo *infos = arena_copy(&arena, given, count * sizeof(*infos));
	struct buffer_list *lists = arena_alloc(&arena, count * sizeof(*lists));
	struct batch *batch = NULL;
	VkResult result;

	for (uint32_t i = 0; infos && lists && i < count; i++) {
		if (layer_role == FRAMES_REPLAY || !is_special(&given[i]))
			lists[i] = (struct buffer_list){ given[i].pCommandBuffers,
							 given[i].commandBufferCount };
	}
	if (infos && lists)
		batch = intercept(handle, lists, count);
	for (uint32_t i = 0; batch && i < count; i++) {
		if (lists[i].count) {
			infos[i].pCommandBuffers = lists[i].buffers;
			infos[i].commandBufferCount = lists[i].count;
		}
	}
	result = device->next.QueueSubmit(handle, count, batch ? infos : given,
					  batch && !fence ? batch->fence : fence);
	arena_clear(&arena);
	return follow_up(batch, fence, result);
}

static struct buffer_list list_of(struct arena *arena, const VkSubmitInfo2 *info)
{
	VkCommandBuffer *buffers =
		arena_alloc(arena, info->commandBufferInfoCount * sizeof(*buffers));

	if (!buffers || info->flags & VK_SUBMIT_PROTECTED_BIT)
		return (struct buffer_list){};
	for (uint32_t i = 0; i < info->commandBufferInfoCount; i++) {
		if (info->pCommandBufferInfos[i].deviceMask > 1)
			return (struct buffer_list){};
		buffers[i] = info->pCommandBufferInfos[i].commandBuffer;
	}
	return (struct buffer_list){ buffers, info->commandBufferInfoCount };
}

static void put_list(struct arena *arena, VkSubmitInfo2 *info, struct buffer_list list)
{
	VkCommandBufferSubmitInfo *buffers = arena_alloc(arena, list.count * sizeof(*buffers));

	if (!buffers || !list.count)
		return;
	for (uint32_t i = 0; i < list.count; i++) {
		buffers[i].sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO;
		buffers[i].commandBuffer = list.buffers[i];
	}
	info->pCommandBufferInfos = buffers;
	info->commandBufferInfoCount = list.count;
}

static VkResult VKAPI_CALL submit2(VkQueue handle, uint32_t count, const VkSubmitInfo2 *given,
				   VkFence fence)
{
	struct device *device = device_of(handle);
	struct arena arena = { .device = device };
	VkSubmitInfo2 *infos = arena_copy(&arena, given, count * sizeof(*infos));
	struct buffer_list *lists = arena_alloc(&arena, count * sizeof(*lists));
	struct batch *batch = NULL;
	VkResult result;

	for (uint32_t i = 0; infos && lists && i < count; i++)
		lists[i] = list_of(&arena, &given[i]);
	if (infos && lists)
		batch = intercept(handle, lists, count);
	for (uint32_t i = 0; batch && i < count; i++)
		put_list(&arena, &infos[i], lists[i]);
	if (batch && arena.incomplete) {
		live_submitted(batch, VK_ERROR_OUT_OF_HOST_MEMORY);
		batch = NULL;
	}
	result = device->next.QueueSubmit2(handle, count, batch ? infos : given,
					   batch && !fence ? batch->fence : fence);
	arena_clear(&arena);
	return follow_up(batch, fence, result);
}

static VkResult VKAPI_CALL present(VkQueue handle, const VkPresentInfoKHR *info)
{
	struct device *device = device_of(handle);
	struct queue *queue = layer_role == FRAMES_REPLAY ? queue_of(handle) : NULL;
	VkResult result;

	if (queue)
		replay_present(queue);
	result = device->next.QueuePresentKHR(handle, info);
	if (layer_role == FRAMES_REPLAY)
		return result;
	xpmu_mark_frame("vkQueuePresentKHR");
	if (layer_role != FRAMES_IDLE)
		live_end_frame(device);
	return result;
}

const struct hook queue_hooks[] = {
	HOOK(QueuePresentKHR, present, NEEDS_FRAMES),
	HOOK(QueueSubmit, submit, NEEDS_SUBMISSIONS),
	HOOK(QueueSubmit2, submit2, NEEDS_SUBMISSIONS),
	HOOK(QueueBeginDebugUtilsLabelEXT, begin_label, NEEDS_TAPES),
	HOOK(QueueEndDebugUtilsLabelEXT, end_label, NEEDS_TAPES),
	{},
};
