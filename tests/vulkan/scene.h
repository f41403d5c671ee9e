/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A Vulkan program whose frames are known: main.c says what it draws, and in how many ways. */
#ifndef XPMU_TESTS_VULKAN_SCENE_H
#define XPMU_TESTS_VULKAN_SCENE_H

#include <err.h>
#include <stdbool.h>
#include <vulkan/vulkan_core.h>

#define FORMAT VK_FORMAT_B8G8R8A8_UNORM
#define STAGES (VK_SHADER_STAGE_VERTEX_BIT | VK_SHADER_STAGE_FRAGMENT_BIT)
#define MAX_IMAGES 8

/* A structure with its sType. */
#define INFO(Type, TYPE, ...) (&(Vk##Type){ .sType = VK_STRUCTURE_TYPE_##TYPE, __VA_ARGS__ })
#define EXTENSION(name, ...) ((PFN_##name)vkGetDeviceProcAddr(gpu.device, #name))(__VA_ARGS__)
#define CHECK(call) check(call, #call)

struct ways {
	int threads, secondary, reuse, submit2, dynamic, queries, multiview, libraries, push,
		separate, msaa, subpasses, trail, queues, probe;
};

enum material {
	OPAQUE,
	BLENDED,
	TEXTURED,
	SHADED,
	NR_MATERIALS
};

struct target {
	VkImage image;
	VkImageView view;
	VkDeviceMemory memory;
};

/* Frames are drawn into @canvas, through @samples with MSAA, and then copied to the swapchain. */
struct gpu {
	uint32_t size;
	VkInstance instance;
	VkPhysicalDevice physical;
	VkSurfaceKHR surface;
	VkDevice device;
	VkQueue queues[2];
	VkSwapchainKHR swapchain;
	uint32_t nr_images;
	VkImage images[MAX_IMAGES];
	struct target canvas, samples, texture;
	VkSampler sampler;
	VkBuffer clock, readback;
	VkDeviceMemory clock_memory, readback_memory;
	VkRenderPass render_pass;
	VkFramebuffer framebuffer;
	VkDescriptorSetLayout set_layout;
	VkDescriptorPool set_pool;
	VkDescriptorSet set;
	VkPipelineLayout layout;
	VkPipeline pipelines[NR_MATERIALS], libraries[NR_MATERIALS][4], step;
};

extern struct ways ways;
extern struct gpu gpu;

static inline void check(VkResult result, const char *call)
{
	if (result < 0)
		errx(1, "%s gave %d", call, result);
}

void gpu_open(uint32_t size);
void gpu_close(void);
void pipelines_create(void);

VkCommandPool create_pool(void);
VkCommandBuffer allocate_buffer(VkCommandPool pool, VkCommandBufferLevel level);
void transition(VkCommandBuffer buffer, VkImage image, VkImageLayout from, VkImageLayout to);

/* Binds or pushes them; or, with no @buffer, fills the set. */
void give_descriptors(VkCommandBuffer buffer, VkPipelineBindPoint point);

#endif
