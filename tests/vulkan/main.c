// SPDX-License-Identifier: GPL-2.0-or-later
#include <getopt.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "scene.h"

static const char usage[] =
	"usage: vk_scene [OPTION...] fill|vertex|shader|mixed|many\n"
	"A frame is a dispatch that tints the next draws, a render pass, and a copy to the window.\n"
	"mixed draws an opaque, a textured and a blended square; many draws small ones.\n"
	"  --frames N, --size N, --draws N\n"
	"  --probe      print each frame's hash, and a pixel of each of mixed's squares\n"
	"  --secondary  put the draws into two secondary buffers; --threads records those at once\n"
	"  --reuse      record once, for simultaneous use\n"
	"  --dynamic    dynamic rendering, suspended and resumed, and dynamic state\n"
	"  --queries    count and print the vertices; --queues copies on a second queue\n"
	"  --trail      do not clear\n"
	"  --submit2, --multiview, --msaa, --subpasses, --libraries, --push, --separate";

struct constants {
	float rect[4], colour[4];
	int cells, rounds;
	float repeats, pad;
};

struct draw {
	const char *label;
	enum material material;
	struct constants constants;
};

/* A scene's draws are given over and over, up to @count. */
static const struct scene {
	const char *name;
	unsigned int count, nr_draws;
	struct draw draws[3];
} scenes[] = {
	{ "fill",
	  40,
	  1,
	  { { NULL, BLENDED, { { -1, -1, 2, 2 }, { 0, 0.5f, 1, 0.25f }, .cells = 1 } } } },
	{ "vertex",
	  2,
	  1,
	  { { NULL,
	      OPAQUE,
	      { { 0, 0, 0.02f, 0.02f }, { 0, 1, 0, 1 }, .cells = 100, .rounds = 20 } } } },
	{ "shader",
	  1,
	  1,
	  { { NULL, SHADED, { { -1, -1, 2, 2 }, { 0, 1, 0, 1 }, .cells = 1, .rounds = 40 } } } },
	{ "many",
	  200,
	  1,
	  { { NULL, OPAQUE, { { 0, 0, 0.05f, 0.05f }, { 0, 1, 0, 1 }, .cells = 1 } } } },
	{ "mixed",
	  3,
	  3,
	  { { "opaque", OPAQUE, { { -1, -1, 1, 1 }, { 0, 1, 0, 1 }, .cells = 1 } },
	    { "textured", TEXTURED, { { 0, -1, 1, 1 }, { 0 }, .cells = 1, .repeats = 1.5f } },
	    { "blended", BLENDED, { { -1, 0, 1, 1 }, { 0, 1, 1, 0.5f }, .cells = 1 } } } },
};

/* The last draw is a half by itself: it has its own secondary, subpass or resumed rendering. */
struct half {
	unsigned int first, end;
	VkCommandPool pool;
	VkCommandBuffer secondary;
};

struct ways ways;
static const struct scene *scene;
static struct half halves[2];
static VkQueryPool statistics;

static void begin(VkCommandBuffer buffer, const VkCommandBufferInheritanceInfo *inheritance)
{
	VkCommandBufferUsageFlags flags = ways.reuse ?
						  VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT :
						  VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT;

	if (inheritance)
		flags |= VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT;
	CHECK(vkBeginCommandBuffer(buffer, INFO(CommandBufferBeginInfo, COMMAND_BUFFER_BEGIN_INFO,
						.flags = flags, .pInheritanceInfo = inheritance)));
}

static void push_label(VkCommandBuffer buffer, const char *label)
{
	if (label)
		EXTENSION(vkCmdBeginDebugUtilsLabelEXT, buffer,
			  INFO(DebugUtilsLabelEXT, DEBUG_UTILS_LABEL_EXT, .pLabelName = label));
}

static void pop_label(VkCommandBuffer buffer, const char *label)
{
	if (label)
		EXTENSION(vkCmdEndDebugUtilsLabelEXT, buffer);
}

static void record_draws(VkCommandBuffer buffer, const struct half *half)
{
	bool counts = ways.queries && !half->first;

	give_descriptors(buffer, VK_PIPELINE_BIND_POINT_GRAPHICS);
	if (ways.dynamic) {
		vkCmdSetViewportWithCount(buffer, 1,
					  &(VkViewport){ 0, 0, gpu.size, gpu.size, 0, 1 });
		vkCmdSetScissor(buffer, 0, 1, &(VkRect2D){ .extent = { gpu.size, gpu.size } });
	}
	for (unsigned int i = half->first; i < half->end; i++) {
		const struct draw *draw = &scene->draws[i % scene->nr_draws];

		push_label(buffer, draw->label);
		if (i == half->first || scene->nr_draws > 1)
			vkCmdBindPipeline(buffer, VK_PIPELINE_BIND_POINT_GRAPHICS,
					  gpu.pipelines[draw->material]);
		if (ways.dynamic)
			EXTENSION(vkCmdSetColorBlendEnableEXT, buffer, 0, 1,
				  &(VkBool32){ draw->material == BLENDED });
		vkCmdPushConstants(buffer, gpu.layout, STAGES, 0, sizeof(draw->constants),
				   &draw->constants);
		if (counts && !i)
			vkCmdBeginQuery(buffer, statistics, 0, 0);
		vkCmdDraw(buffer, 6 * draw->constants.cells * draw->constants.cells, 1, 0, 0);
		if (counts && !i)
			vkCmdEndQuery(buffer, statistics, 0);
		pop_label(buffer, draw->label);
	}
}

static void *record_secondary(void *argument)
{
	const struct half *half = argument;
	const void *rendering = INFO(CommandBufferInheritanceRenderingInfo,
				     COMMAND_BUFFER_INHERITANCE_RENDERING_INFO,
				     .flags = half == halves ? VK_RENDERING_SUSPENDING_BIT :
							       VK_RENDERING_RESUMING_BIT,
				     .viewMask = 3 * ways.multiview, .colorAttachmentCount = 1,
				     .pColorAttachmentFormats = (VkFormat[]){ FORMAT },
				     .rasterizationSamples = ways.msaa ? VK_SAMPLE_COUNT_4_BIT :
									 VK_SAMPLE_COUNT_1_BIT);

	begin(half->secondary,
	      INFO(CommandBufferInheritanceInfo, COMMAND_BUFFER_INHERITANCE_INFO,
		   .pNext = ways.dynamic ? rendering : NULL, .renderPass = gpu.render_pass,
		   .subpass = ways.subpasses && half != halves));
	record_draws(half->secondary, half);
	CHECK(vkEndCommandBuffer(half->secondary));
	return NULL;
}

static void record_secondaries(void)
{
	pthread_t thread;

	if (!ways.threads) {
		record_secondary(&halves[0]);
		record_secondary(&halves[1]);
		return;
	}
	if (pthread_create(&thread, NULL, record_secondary, &halves[0]))
		errx(1, "cannot start a thread");
	record_secondary(&halves[1]);
	pthread_join(thread, NULL);
}

static void record_half(VkCommandBuffer buffer, const struct half *half)
{
	if (ways.secondary)
		vkCmdExecuteCommands(buffer, 1, &half->secondary);
	else
		record_draws(buffer, half);
}

static void record_rendering(VkCommandBuffer buffer, const struct half *half,
			     VkRenderingFlags flags)
{
	const VkImageLayout layout = VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL;
	const VkRenderingAttachmentInfo *colour =
		INFO(RenderingAttachmentInfo, RENDERING_ATTACHMENT_INFO,
		     .imageView = ways.msaa ? gpu.samples.view : gpu.canvas.view,
		     .imageLayout = layout,
		     .resolveMode = ways.msaa ? VK_RESOLVE_MODE_AVERAGE_BIT : 0,
		     .resolveImageView = ways.msaa ? gpu.canvas.view : VK_NULL_HANDLE,
		     .resolveImageLayout = layout,
		     .loadOp = ways.trail ? VK_ATTACHMENT_LOAD_OP_LOAD :
					    VK_ATTACHMENT_LOAD_OP_CLEAR);

	if (ways.secondary)
		flags |= VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT;
	vkCmdBeginRendering(buffer, INFO(RenderingInfo, RENDERING_INFO, .flags = flags,
					 .renderArea.extent = { gpu.size, gpu.size },
					 .layerCount = 1, .viewMask = 3 * ways.multiview,
					 .colorAttachmentCount = 1, .pColorAttachments = colour));
	record_half(buffer, half);
	vkCmdEndRendering(buffer);
}

static void record_render_pass(VkCommandBuffer buffer)
{
	VkSubpassContents contents = ways.secondary ?
					     VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS :
					     VK_SUBPASS_CONTENTS_INLINE;

	vkCmdBeginRenderPass(buffer,
			     INFO(RenderPassBeginInfo, RENDER_PASS_BEGIN_INFO,
				  .renderPass = gpu.render_pass, .framebuffer = gpu.framebuffer,
				  .renderArea.extent = { gpu.size, gpu.size },
				  .clearValueCount = 1 + ways.msaa,
				  .pClearValues = (VkClearValue[2]){}),
			     contents);
	record_half(buffer, &halves[0]);
	if (ways.subpasses)
		vkCmdNextSubpass(buffer, contents);
	record_half(buffer, &halves[1]);
	vkCmdEndRenderPass(buffer);
}

static void record_scene(VkCommandBuffer buffer)
{
	if (ways.secondary)
		record_secondaries();
	begin(buffer, NULL);
	if (ways.queries)
		vkCmdResetQueryPool(buffer, statistics, 0, 2);
	vkCmdBindPipeline(buffer, VK_PIPELINE_BIND_POINT_COMPUTE, gpu.step);
	give_descriptors(buffer, VK_PIPELINE_BIND_POINT_COMPUTE);
	vkCmdDispatch(buffer, 1, 1, 1);
	transition(buffer, gpu.canvas.image, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL,
		   VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL);
	push_label(buffer, "scene");
	if (ways.dynamic) {
		record_rendering(buffer, &halves[0], VK_RENDERING_SUSPENDING_BIT);
		record_rendering(buffer, &halves[1], VK_RENDERING_RESUMING_BIT);
	} else {
		record_render_pass(buffer);
	}
	pop_label(buffer, "scene");
	transition(buffer, gpu.canvas.image, VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL,
		   VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL);
	CHECK(vkEndCommandBuffer(buffer));
}

static void record_copy(VkCommandBuffer buffer, VkImage image)
{
	const VkImageSubresourceLayers last = { VK_IMAGE_ASPECT_COLOR_BIT, 0, ways.multiview, 1 };
	const VkExtent3D extent = { gpu.size, gpu.size, 1 };

	begin(buffer, NULL);
	transition(buffer, image, VK_IMAGE_LAYOUT_UNDEFINED, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL);
	vkCmdCopyImage(buffer, gpu.canvas.image, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL, image,
		       VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL, 1,
		       &(VkImageCopy){ .srcSubresource = last,
				       .dstSubresource = { VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1 },
				       .extent = extent });
	if (ways.probe)
		vkCmdCopyImageToBuffer(buffer, gpu.canvas.image,
				       VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL, gpu.readback, 1,
				       &(VkBufferImageCopy){ .imageSubresource = last,
							     .imageExtent = extent });
	transition(buffer, image, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL,
		   VK_IMAGE_LAYOUT_PRESENT_SRC_KHR);
	CHECK(vkEndCommandBuffer(buffer));
}

static void submit(VkQueue queue, VkCommandBuffer buffer, VkSemaphore wait, VkSemaphore signal,
		   VkFence fence)
{
	const VkPipelineStageFlags stage = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;

	if (ways.submit2)
		CHECK(vkQueueSubmit2(queue, 1,
				     INFO(SubmitInfo2, SUBMIT_INFO_2, .waitSemaphoreInfoCount = 1,
					  .pWaitSemaphoreInfos =
						  INFO(SemaphoreSubmitInfo, SEMAPHORE_SUBMIT_INFO,
						       .semaphore = wait, .stageMask = stage),
					  .commandBufferInfoCount = 1,
					  .pCommandBufferInfos = INFO(CommandBufferSubmitInfo,
								      COMMAND_BUFFER_SUBMIT_INFO,
								      .commandBuffer = buffer),
					  .signalSemaphoreInfoCount = 1,
					  .pSignalSemaphoreInfos =
						  INFO(SemaphoreSubmitInfo, SEMAPHORE_SUBMIT_INFO,
						       .semaphore = signal, .stageMask = stage)),
				     fence));
	else
		CHECK(vkQueueSubmit(queue, 1,
				    INFO(SubmitInfo, SUBMIT_INFO, .waitSemaphoreCount = 1,
					 .pWaitSemaphores = &wait, .pWaitDstStageMask = &stage,
					 .commandBufferCount = 1, .pCommandBuffers = &buffer,
					 .signalSemaphoreCount = 1, .pSignalSemaphores = &signal),
				    fence));
}

/* The hash is FNV-1a of red, green and blue bytes. The textured pixel is where it is magnified. */
static void probe(void)
{
	uint32_t *pixels, hash = 2166136261U, row = gpu.size * gpu.size / 4;

	CHECK(vkMapMemory(gpu.device, gpu.readback_memory, 0, VK_WHOLE_SIZE, 0, (void **)&pixels));
	for (uint32_t i = 0; i < 3 * gpu.size * gpu.size; i++)
		hash = (hash ^ (pixels[i / 3] >> (16 - i % 3 * 8) & 0xff)) * 16777619U;
	printf("%08x %06x %06x %06x\n", hash, pixels[row + gpu.size / 4] & 0xffffff,
	       pixels[row + gpu.size / 2 + 2] & 0xffffff,
	       pixels[3 * row + gpu.size / 4] & 0xffffff);
	vkUnmapMemory(gpu.device, gpu.readback_memory);
}

static void print_vertices(void)
{
	uint32_t count;

	CHECK(vkGetQueryPoolResults(gpu.device, statistics, 0, 1, sizeof(count), &count,
				    sizeof(count), VK_QUERY_RESULT_WAIT_BIT));
	printf("%u vertices\n", count);
}

static void draw_frames(unsigned int nr_frames)
{
	VkCommandBuffer drawing = allocate_buffer(halves[1].pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
	VkCommandBuffer copies[MAX_IMAGES] = {};
	VkSemaphore steps[3];
	uint32_t index;
	VkFence fence;

	for (int i = 0; i < 3; i++)
		CHECK(vkCreateSemaphore(gpu.device,
					INFO(SemaphoreCreateInfo, SEMAPHORE_CREATE_INFO), NULL,
					&steps[i]));
	CHECK(vkCreateFence(gpu.device, INFO(FenceCreateInfo, FENCE_CREATE_INFO), NULL, &fence));
	for (unsigned int frame = 0; frame < nr_frames; frame++) {
		CHECK(vkAcquireNextImageKHR(gpu.device, gpu.swapchain, UINT64_MAX, steps[0],
					    VK_NULL_HANDLE, &index));
		if (!frame || !ways.reuse)
			record_scene(drawing);
		if (!copies[index] || !ways.reuse) {
			copies[index] = copies[index] ?:
							allocate_buffer(halves[1].pool,
									VK_COMMAND_BUFFER_LEVEL_PRIMARY);
			record_copy(copies[index], gpu.images[index]);
		}
		submit(gpu.queues[0], drawing, steps[0], steps[1], VK_NULL_HANDLE);
		submit(gpu.queues[1], copies[index], steps[1], steps[2], fence);
		CHECK(vkQueuePresentKHR(gpu.queues[1],
					INFO(PresentInfoKHR, PRESENT_INFO_KHR,
					     .waitSemaphoreCount = 1, .pWaitSemaphores = &steps[2],
					     .swapchainCount = 1, .pSwapchains = &gpu.swapchain,
					     .pImageIndices = &index)));
		CHECK(vkWaitForFences(gpu.device, 1, &fence, true, UINT64_MAX));
		CHECK(vkResetFences(gpu.device, 1, &fence));
		if (ways.probe)
			probe();
		if (ways.queries)
			print_vertices();
	}
	CHECK(vkDeviceWaitIdle(gpu.device));
	vkDestroyFence(gpu.device, fence, NULL);
	for (int i = 0; i < 3; i++)
		vkDestroySemaphore(gpu.device, steps[i], NULL);
}

#define WAY(name)                                 \
	{                                         \
#name, no_argument, &ways.name, 1 \
	}

int main(int argc, char **argv)
{
	static const struct option options[] = {
		{ "frames", required_argument, NULL, 1 },
		{ "size", required_argument, NULL, 2 },
		{ "draws", required_argument, NULL, 3 },
		WAY(threads),
		WAY(secondary),
		WAY(reuse),
		WAY(submit2),
		WAY(dynamic),
		WAY(queries),
		WAY(multiview),
		WAY(libraries),
		WAY(push),
		WAY(separate),
		WAY(msaa),
		WAY(subpasses),
		WAY(trail),
		WAY(queues),
		WAY(probe),
		{},
	};
	unsigned int numbers[] = { 0, 4, 64, 0 }, count;
	int option;

	while ((option = getopt_long(argc, argv, "", options, NULL)) != -1) {
		if (option == '?')
			errx(2, "%s", usage);
		if (option)
			numbers[option] = strtoul(optarg, NULL, 10);
	}
	for (size_t i = 0; optind == argc - 1 && i < sizeof(scenes) / sizeof(*scenes); i++)
		scene = strcmp(argv[optind], scenes[i].name) ? scene : &scenes[i];
	if (!scene)
		errx(2, "%s", usage);
	ways.secondary |= ways.threads;
	count = numbers[3] ?: scene->count;
	halves[0] = (struct half){ .first = 0, .end = count - 1 };
	halves[1] = (struct half){ .first = count - 1, .end = count };

	setlinebuf(stdout);
	gpu_open(numbers[2]);
	for (int i = 0; i < 2; i++) {
		halves[i].pool = create_pool();
		halves[i].secondary =
			allocate_buffer(halves[i].pool, VK_COMMAND_BUFFER_LEVEL_SECONDARY);
	}
	if (ways.queries)
		CHECK(vkCreateQueryPool(
			gpu.device,
			INFO(QueryPoolCreateInfo, QUERY_POOL_CREATE_INFO,
			     .queryType = VK_QUERY_TYPE_PIPELINE_STATISTICS, .queryCount = 2,
			     .pipelineStatistics =
				     VK_QUERY_PIPELINE_STATISTIC_INPUT_ASSEMBLY_VERTICES_BIT),
			NULL, &statistics));
	draw_frames(numbers[1]);
	vkDestroyQueryPool(gpu.device, statistics, NULL);
	for (int i = 0; i < 2; i++)
		vkDestroyCommandPool(gpu.device, halves[i].pool, NULL);
	gpu_close();
	return 0;
}
