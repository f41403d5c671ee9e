// SPDX-License-Identifier: LGPL-2.1-or-later
#include "resources.h"

static void release_render_pass(struct object *object)
{
	struct render_pass *pass = (struct render_pass *)object;
	struct device *device = object->arena.device;

	for (int i = 0; i < NR_PARTS; i++)
		device->next.DestroyRenderPass(device->handle, pass->parts[i], NULL);
}

static struct render_pass *add_render_pass(struct device *device, VkRenderPass handle,
					   const void *info, uint32_t nr_attachments,
					   uint32_t nr_subpasses)
{
	struct render_pass *pass = OBJECT_ADD(device, RENDER_PASS, handle, render_pass);
	struct arena *arena;

	if (!pass)
		return NULL;
	arena = &pass->object.arena;
	pass->object.release = release_render_pass;
	pass->info = registry_copy(arena, info);
	pass->attachments = arena_alloc(arena, nr_attachments * sizeof(*pass->attachments));
	pass->subpasses = arena_alloc(arena, nr_subpasses * sizeof(*pass->subpasses));
	if (!pass->attachments || !pass->subpasses)
		return NULL;
	pass->nr_attachments = nr_attachments;
	pass->nr_subpasses = nr_subpasses;
	return pass;
}

/* The two kinds of create info have these members in common, but not their layout. */
#define DESCRIBE_RENDER_PASS(pass, info)                                                          \
	do {                                                                                      \
		for (uint32_t i = 0; i < (info)->attachmentCount; i++) {                          \
			(pass)->attachments[i].from = (info)->pAttachments[i].initialLayout;      \
			(pass)->attachments[i].to = (info)->pAttachments[i].finalLayout;          \
		}                                                                                 \
		for (uint32_t i = 0; i < (info)->subpassCount; i++) {                             \
			typeof((info)->pSubpasses) sub = &(info)->pSubpasses[i];                  \
                                                                                                  \
			for (uint32_t j = 0; j < sub->colorAttachmentCount; j++)                  \
				(pass)->subpasses[i].has_colour |=                                \
					sub->pColorAttachments[j].attachment !=                   \
					VK_ATTACHMENT_UNUSED;                                     \
			(pass)->subpasses[i].has_depth =                                          \
				sub->pDepthStencilAttachment &&                                   \
				sub->pDepthStencilAttachment->attachment != VK_ATTACHMENT_UNUSED; \
		}                                                                                 \
	} while (0)

static VkResult VKAPI_CALL create_render_pass(VkDevice handle, const VkRenderPassCreateInfo *info,
					      const VkAllocationCallbacks *allocator,
					      VkRenderPass *made)
{
	const VkRenderPassMultiviewCreateInfo *multiview =
		chain_find(info->pNext, VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO);
	struct device *device = device_of(handle);
	VkResult result = device->next.CreateRenderPass(handle, info, allocator, made);
	struct render_pass *pass;

	LOCKED;
	if (result)
		return result;
	pass = add_render_pass(device, *made, info, info->attachmentCount, info->subpassCount);
	if (!pass)
		return result;
	DESCRIBE_RENDER_PASS(pass, info);
	for (uint32_t i = 0; multiview && i < multiview->subpassCount; i++)
		pass->subpasses[i].view_mask = multiview->pViewMasks[i];
	return result;
}

static VkResult VKAPI_CALL create_render_pass2(VkDevice handle, const VkRenderPassCreateInfo2 *info,
					       const VkAllocationCallbacks *allocator,
					       VkRenderPass *made)
{
	struct device *device = device_of(handle);
	VkResult result = device->next.CreateRenderPass2(handle, info, allocator, made);
	struct render_pass *pass;

	LOCKED;
	if (result)
		return result;
	pass = add_render_pass(device, *made, info, info->attachmentCount, info->subpassCount);
	if (!pass)
		return result;
	DESCRIBE_RENDER_PASS(pass, info);
	for (uint32_t i = 0; i < info->subpassCount; i++)
		pass->subpasses[i].view_mask = info->pSubpasses[i].viewMask;
	return result;
}

static void hand_on(VkAttachmentLoadOp *load, VkAttachmentStoreOp *store, enum part part)
{
	if (part != PART_FIRST && *load != VK_ATTACHMENT_LOAD_OP_NONE_EXT)
		*load = VK_ATTACHMENT_LOAD_OP_LOAD;
	if (part != PART_LAST)
		*store = VK_ATTACHMENT_STORE_OP_STORE;
}

/* With one subpass, resolves do not count for compatibility, so only the last part has them. */
#define CUT_RENDER_PASS(info, Attachment, Subpass, part)                                        \
	do {                                                                                    \
		for (uint32_t i = 0; i < (info)->attachmentCount; i++) {                        \
			typeof(Attachment) *attachment = (void *)&(info)->pAttachments[i];      \
                                                                                                \
			hand_on(&attachment->loadOp, &attachment->storeOp, part);               \
			hand_on(&attachment->stencilLoadOp, &attachment->stencilStoreOp, part); \
			if ((part) != PART_FIRST)                                               \
				attachment->initialLayout = attachment->finalLayout;            \
		}                                                                               \
		if ((part) != PART_LAST && (info)->subpassCount == 1)                           \
			((Subpass *)(info)->pSubpasses)->pResolveAttachments = NULL;            \
	} while (0)

VkRenderPass render_pass_part(struct render_pass *pass, enum part part)
{
	struct device *device = pass->object.arena.device;
	VkRenderPass *made = &pass->parts[part];
	struct arena arena = { .device = device };
	VkResult result;
	void *copy;

	if (*made || pass->object.arena.incomplete)
		return *made;
	copy = registry_copy(&arena, pass->info);
	if (arena.incomplete) {
		result = VK_ERROR_OUT_OF_HOST_MEMORY;
	} else if (pass->info->sType == VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO) {
		VkRenderPassCreateInfo *info = copy;

		CUT_RENDER_PASS(info, VkAttachmentDescription, VkSubpassDescription, part);
		result = device->next.CreateRenderPass(device->handle, info, NULL, made);
	} else {
		VkRenderPassCreateInfo2 *info = copy;

		CUT_RENDER_PASS(info, VkAttachmentDescription2, VkSubpassDescription2, part);
		for (uint32_t i = 0; part != PART_FIRST && i < info->attachmentCount; i++) {
			VkAttachmentDescriptionStencilLayout *stencil =
				chain_find(info->pAttachments[i].pNext,
					   VK_STRUCTURE_TYPE_ATTACHMENT_DESCRIPTION_STENCIL_LAYOUT);

			if (stencil)
				stencil->stencilInitialLayout = stencil->stencilFinalLayout;
		}
		result = device->next.CreateRenderPass2(device->handle, info, NULL, made);
	}
	if (result)
		*made = VK_NULL_HANDLE;
	arena_clear(&arena);
	return *made;
}

static void cut_attachment(const VkRenderingAttachmentInfo *copy, enum part part)
{
	VkRenderingAttachmentInfo *attachment = (VkRenderingAttachmentInfo *)copy;

	if (!attachment)
		return;
	hand_on(&attachment->loadOp, &attachment->storeOp, part);
	if (part != PART_LAST)
		attachment->resolveMode = VK_RESOLVE_MODE_NONE;
}

const VkRenderingInfo *rendering_part(struct arena *arena, const VkRenderingInfo *info,
				      enum part part)
{
	VkRenderingInfo *copy = registry_copy(arena, info);

	if (arena->incomplete)
		return NULL;
	for (uint32_t i = 0; i < copy->colorAttachmentCount; i++)
		cut_attachment(&copy->pColorAttachments[i], part);
	cut_attachment(copy->pDepthAttachment, part);
	cut_attachment(copy->pStencilAttachment, part);
	return copy;
}

const struct hook render_pass_hooks[] = {
	HOOK(CreateRenderPass, create_render_pass, NEEDS_TAPES),
	HOOK(CreateRenderPass2, create_render_pass2, NEEDS_TAPES),
	{},
};
