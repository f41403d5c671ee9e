// SPDX-License-Identifier: GPL-2.0-or-later
#include <X11/Xlib.h>

#include "scene.h"

#include <vulkan/vulkan_xlib.h>

#define TEXTURE_LEVELS 7
#define TEXTURE_SIZE (1 << (TEXTURE_LEVELS - 1))
#define EVERYTHING                                                                            \
	((VkImageSubresourceRange){ VK_IMAGE_ASPECT_COLOR_BIT, 0, VK_REMAINING_MIP_LEVELS, 0, \
				    VK_REMAINING_ARRAY_LAYERS })

struct gpu gpu;
static Display *display;

static void open_window(void)
{
	const char *const names[] = { "VK_KHR_surface", "VK_KHR_xlib_surface",
				      "VK_EXT_debug_utils" };
	uint32_t count = 1;
	Window window;

	display = XOpenDisplay(NULL);
	if (!display)
		errx(1, "cannot open the display");
	window = XCreateSimpleWindow(display, DefaultRootWindow(display), 0, 0, gpu.size, gpu.size,
				     0, 0, 0);
	XMapWindow(display, window);
	XSync(display, False);
	CHECK(vkCreateInstance(INFO(InstanceCreateInfo, INSTANCE_CREATE_INFO,
				    .pApplicationInfo = INFO(ApplicationInfo, APPLICATION_INFO,
							     .apiVersion = VK_API_VERSION_1_3),
				    .enabledExtensionCount = 3, .ppEnabledExtensionNames = names),
			       NULL, &gpu.instance));
	CHECK(vkEnumeratePhysicalDevices(gpu.instance, &count, &gpu.physical));
	CHECK(vkCreateXlibSurfaceKHR(gpu.instance,
				     INFO(XlibSurfaceCreateInfoKHR, XLIB_SURFACE_CREATE_INFO_KHR,
					  .dpy = display, .window = window),
				     NULL, &gpu.surface));
}

static void open_device(void)
{
	const char *const names[] = { "VK_KHR_swapchain", "VK_KHR_push_descriptor",
				      "VK_EXT_extended_dynamic_state3", "VK_KHR_pipeline_library",
				      "VK_EXT_graphics_pipeline_library" };
	void *state = INFO(PhysicalDeviceExtendedDynamicState3FeaturesEXT,
			   PHYSICAL_DEVICE_EXTENDED_DYNAMIC_STATE_3_FEATURES_EXT,
			   .extendedDynamicState3ColorBlendEnable = true);
	void *libraries = INFO(PhysicalDeviceGraphicsPipelineLibraryFeaturesEXT,
			       PHYSICAL_DEVICE_GRAPHICS_PIPELINE_LIBRARY_FEATURES_EXT,
			       .pNext = state, .graphicsPipelineLibrary = true);
	bool is_modern = ways.push || ways.dynamic || ways.libraries;
	void *basic = INFO(PhysicalDeviceFeatures2, PHYSICAL_DEVICE_FEATURES_2,
			   .pNext = is_modern ? libraries : NULL,
			   .features.pipelineStatisticsQuery = ways.queries);
	void *views = INFO(PhysicalDeviceVulkan11Features, PHYSICAL_DEVICE_VULKAN_1_1_FEATURES,
			   .pNext = basic, .multiview = true);
	void *features = INFO(PhysicalDeviceVulkan13Features, PHYSICAL_DEVICE_VULKAN_1_3_FEATURES,
			      .pNext = views, .synchronization2 = true, .dynamicRendering = true);
	const VkDeviceQueueCreateInfo *queues =
		INFO(DeviceQueueCreateInfo, DEVICE_QUEUE_CREATE_INFO, .queueCount = 1 + ways.queues,
		     .pQueuePriorities = (float[]){ 1, 1 });

	CHECK(vkCreateDevice(gpu.physical,
			     INFO(DeviceCreateInfo, DEVICE_CREATE_INFO, .pNext = features,
				  .queueCreateInfoCount = 1, .pQueueCreateInfos = queues,
				  .enabledExtensionCount = is_modern ? 5 : 1,
				  .ppEnabledExtensionNames = names),
			     NULL, &gpu.device));
	vkGetDeviceQueue(gpu.device, 0, 0, &gpu.queues[0]);
	vkGetDeviceQueue(gpu.device, 0, ways.queues, &gpu.queues[1]);
}

static void open_swapchain(void)
{
	VkSurfaceCapabilitiesKHR surface;

	CHECK(vkGetPhysicalDeviceSurfaceCapabilitiesKHR(gpu.physical, gpu.surface, &surface));
	CHECK(vkCreateSwapchainKHR(gpu.device,
				   INFO(SwapchainCreateInfoKHR, SWAPCHAIN_CREATE_INFO_KHR,
					.surface = gpu.surface,
					.minImageCount = surface.minImageCount,
					.imageFormat = FORMAT,
					.imageExtent = { gpu.size, gpu.size },
					.imageArrayLayers = 1,
					.imageUsage = VK_IMAGE_USAGE_TRANSFER_DST_BIT,
					.preTransform = VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR,
					.compositeAlpha = VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR,
					.presentMode = VK_PRESENT_MODE_IMMEDIATE_KHR),
				   NULL, &gpu.swapchain));
	CHECK(vkGetSwapchainImagesKHR(gpu.device, gpu.swapchain, &gpu.nr_images, NULL));
	if (gpu.nr_images > MAX_IMAGES)
		errx(1, "the swapchain has too many images");
	CHECK(vkGetSwapchainImagesKHR(gpu.device, gpu.swapchain, &gpu.nr_images, gpu.images));
}

static VkDeviceMemory allocate(const VkMemoryRequirements *needs, VkMemoryPropertyFlags flags)
{
	VkPhysicalDeviceMemoryProperties all;
	VkDeviceMemory memory;
	uint32_t type = 0;

	vkGetPhysicalDeviceMemoryProperties(gpu.physical, &all);
	while (!(needs->memoryTypeBits >> type & 1) ||
	       (all.memoryTypes[type].propertyFlags & flags) != flags)
		type++;
	CHECK(vkAllocateMemory(gpu.device,
			       INFO(MemoryAllocateInfo, MEMORY_ALLOCATE_INFO,
				    .allocationSize = needs->size, .memoryTypeIndex = type),
			       NULL, &memory));
	return memory;
}

static VkBuffer create_buffer(VkDeviceSize size, VkBufferUsageFlags usage, VkDeviceMemory *memory)
{
	VkMemoryRequirements needs;
	VkBuffer buffer;

	CHECK(vkCreateBuffer(gpu.device,
			     INFO(BufferCreateInfo, BUFFER_CREATE_INFO, .size = size,
				  .usage = usage | VK_BUFFER_USAGE_TRANSFER_DST_BIT),
			     NULL, &buffer));
	vkGetBufferMemoryRequirements(gpu.device, buffer, &needs);
	*memory = allocate(&needs, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT |
					   VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
	CHECK(vkBindBufferMemory(gpu.device, buffer, *memory, 0));
	return buffer;
}

static struct target create_target(uint32_t size, uint32_t levels, VkSampleCountFlagBits samples)
{
	uint32_t layers = levels == 1 && ways.multiview ? 2 : 1;
	VkMemoryRequirements needs;
	struct target target;

	CHECK(vkCreateImage(gpu.device,
			    INFO(ImageCreateInfo, IMAGE_CREATE_INFO, .imageType = VK_IMAGE_TYPE_2D,
				 .format = FORMAT, .extent = { size, size, 1 }, .mipLevels = levels,
				 .arrayLayers = layers, .samples = samples,
				 .usage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT |
					  VK_IMAGE_USAGE_TRANSFER_DST_BIT |
					  (levels > 1 ? VK_IMAGE_USAGE_SAMPLED_BIT :
							VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT)),
			    NULL, &target.image));
	vkGetImageMemoryRequirements(gpu.device, target.image, &needs);
	target.memory = allocate(&needs, 0);
	CHECK(vkBindImageMemory(gpu.device, target.image, target.memory, 0));
	CHECK(vkCreateImageView(gpu.device,
				INFO(ImageViewCreateInfo, IMAGE_VIEW_CREATE_INFO,
				     .image = target.image,
				     .viewType = layers > 1 ? VK_IMAGE_VIEW_TYPE_2D_ARRAY :
							      VK_IMAGE_VIEW_TYPE_2D,
				     .format = FORMAT, .subresourceRange = EVERYTHING),
				NULL, &target.view));
	return target;
}

VkCommandPool create_pool(void)
{
	VkCommandPool pool;

	CHECK(vkCreateCommandPool(gpu.device,
				  INFO(CommandPoolCreateInfo, COMMAND_POOL_CREATE_INFO,
				       .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT),
				  NULL, &pool));
	return pool;
}

VkCommandBuffer allocate_buffer(VkCommandPool pool, VkCommandBufferLevel level)
{
	VkCommandBuffer buffer;

	CHECK(vkAllocateCommandBuffers(gpu.device,
				       INFO(CommandBufferAllocateInfo, COMMAND_BUFFER_ALLOCATE_INFO,
					    .commandPool = pool, .level = level,
					    .commandBufferCount = 1),
				       &buffer));
	return buffer;
}

void transition(VkCommandBuffer buffer, VkImage image, VkImageLayout from, VkImageLayout to)
{
	const VkAccessFlags all = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT;

	vkCmdPipelineBarrier(buffer, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
			     VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 1,
			     INFO(MemoryBarrier, MEMORY_BARRIER, .srcAccessMask = all,
				  .dstAccessMask = all),
			     0, NULL, 1,
			     INFO(ImageMemoryBarrier, IMAGE_MEMORY_BARRIER, .srcAccessMask = all,
				  .dstAccessMask = all, .oldLayout = from, .newLayout = to,
				  .image = image, .subresourceRange = EVERYTHING));
}

/* Level N is a chequerboard of red, over a blue of 32 N. */
static void fill_texture(VkCommandBuffer buffer)
{
	uint32_t *texels, at = 0;

	CHECK(vkMapMemory(gpu.device, gpu.readback_memory, 0, VK_WHOLE_SIZE, 0, (void **)&texels));
	transition(buffer, gpu.texture.image, VK_IMAGE_LAYOUT_UNDEFINED,
		   VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL);
	for (uint32_t level = 0; level < TEXTURE_LEVELS; level++) {
		uint32_t size = TEXTURE_SIZE >> level;
		const VkBufferImageCopy region = { .bufferOffset = 4 * at,
						   .imageSubresource = { VK_IMAGE_ASPECT_COLOR_BIT,
									 level, 0, 1 },
						   .imageExtent = { size, size, 1 } };

		for (uint32_t i = 0; i < size * size; i++)
			texels[at++] = ((i ^ i / size) & 1 ? 0xffff0000 : 0xff000000) | 32 * level;
		vkCmdCopyBufferToImage(buffer, gpu.readback, gpu.texture.image,
				       VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL, 1, &region);
	}
	transition(buffer, gpu.texture.image, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL,
		   VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL);
	vkUnmapMemory(gpu.device, gpu.readback_memory);
}

static void fill_resources(void)
{
	VkCommandPool pool = create_pool();
	VkCommandBuffer buffer = allocate_buffer(pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY);

	CHECK(vkBeginCommandBuffer(buffer,
				   INFO(CommandBufferBeginInfo, COMMAND_BUFFER_BEGIN_INFO)));
	vkCmdFillBuffer(buffer, gpu.clock, 0, VK_WHOLE_SIZE, 0);
	fill_texture(buffer);
	if (ways.msaa)
		transition(buffer, gpu.samples.image, VK_IMAGE_LAYOUT_UNDEFINED,
			   VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL);
	transition(buffer, gpu.canvas.image, VK_IMAGE_LAYOUT_UNDEFINED, VK_IMAGE_LAYOUT_GENERAL);
	vkCmdClearColorImage(buffer, gpu.canvas.image, VK_IMAGE_LAYOUT_GENERAL,
			     &(VkClearColorValue){}, 1, &EVERYTHING);
	transition(buffer, gpu.canvas.image, VK_IMAGE_LAYOUT_GENERAL,
		   VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL);
	CHECK(vkEndCommandBuffer(buffer));
	CHECK(vkQueueSubmit(gpu.queues[0], 1,
			    INFO(SubmitInfo, SUBMIT_INFO, .commandBufferCount = 1,
				 .pCommandBuffers = &buffer),
			    VK_NULL_HANDLE));
	CHECK(vkQueueWaitIdle(gpu.queues[0]));
	vkDestroyCommandPool(gpu.device, pool, NULL);
}

void gpu_open(uint32_t size)
{
	gpu.size = size;
	open_window();
	open_device();
	open_swapchain();
	gpu.canvas = create_target(size, 1, VK_SAMPLE_COUNT_1_BIT);
	if (ways.msaa)
		gpu.samples = create_target(size, 1, VK_SAMPLE_COUNT_4_BIT);
	gpu.texture = create_target(TEXTURE_SIZE, TEXTURE_LEVELS, VK_SAMPLE_COUNT_1_BIT);
	gpu.clock = create_buffer(4, VK_BUFFER_USAGE_STORAGE_BUFFER_BIT, &gpu.clock_memory);
	gpu.readback = create_buffer(4 * (size * size + 2 * TEXTURE_SIZE * TEXTURE_SIZE),
				     VK_BUFFER_USAGE_TRANSFER_SRC_BIT, &gpu.readback_memory);
	/* None of the four filtering variants. */
	CHECK(vkCreateSampler(gpu.device,
			      INFO(SamplerCreateInfo, SAMPLER_CREATE_INFO,
				   .minFilter = VK_FILTER_LINEAR, .maxLod = VK_LOD_CLAMP_NONE),
			      NULL, &gpu.sampler));
	fill_resources();
	pipelines_create();
}

static void destroy_target(const struct target *target)
{
	vkDestroyImageView(gpu.device, target->view, NULL);
	vkDestroyImage(gpu.device, target->image, NULL);
	vkFreeMemory(gpu.device, target->memory, NULL);
}

void gpu_close(void)
{
	vkDestroyPipelineLayout(gpu.device, gpu.layout, NULL);
	vkDestroyDescriptorSetLayout(gpu.device, gpu.set_layout, NULL);
	vkDestroyRenderPass(gpu.device, gpu.render_pass, NULL);
	for (int i = 0; i < NR_MATERIALS; i++) {
		for (int j = 0; j < 4; j++)
			vkDestroyPipeline(gpu.device, gpu.libraries[i][j], NULL);
		vkDestroyPipeline(gpu.device, gpu.pipelines[i], NULL);
	}
	vkDestroyPipeline(gpu.device, gpu.step, NULL);
	vkDestroyDescriptorPool(gpu.device, gpu.set_pool, NULL);
	vkDestroyFramebuffer(gpu.device, gpu.framebuffer, NULL);
	vkDestroySampler(gpu.device, gpu.sampler, NULL);
	destroy_target(&gpu.canvas);
	destroy_target(&gpu.samples);
	destroy_target(&gpu.texture);
	vkDestroyBuffer(gpu.device, gpu.clock, NULL);
	vkDestroyBuffer(gpu.device, gpu.readback, NULL);
	vkFreeMemory(gpu.device, gpu.clock_memory, NULL);
	vkFreeMemory(gpu.device, gpu.readback_memory, NULL);
	vkDestroySwapchainKHR(gpu.device, gpu.swapchain, NULL);
	vkDestroyDevice(gpu.device, NULL);
	vkDestroySurfaceKHR(gpu.instance, gpu.surface, NULL);
	XCloseDisplay(display);
	vkDestroyInstance(gpu.instance, NULL);
}
