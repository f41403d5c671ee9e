// SPDX-License-Identifier: LGPL-2.1-or-later
/* What xpmu is told of a device. */
#include "pipelines.h"
#include "textures.h"

#define NEW_IMAGES "under Vulkan the program lays out its images' memory itself, so "

static const char *const why_not[FRAMES_NR_EFFECTS] = {
	[FRAMES_MSAA_0X] = NEW_IMAGES "their sample counts cannot be changed",
	[FRAMES_MSAA_2X] = NEW_IMAGES "their sample counts cannot be changed",
	[FRAMES_MSAA_4X] = NEW_IMAGES "their sample counts cannot be changed",
	[FRAMES_TARGETS_16BIT] = NEW_IMAGES "their formats cannot be changed",
	[FRAMES_COMPRESS_BC] = NEW_IMAGES "their formats cannot be changed",
	[FRAMES_MIPMAPS] = NEW_IMAGES "levels cannot be added",
};

static const char *const drivers[] = {
	[VK_DRIVER_ID_AMD_PROPRIETARY] = "amdgpu-pro",
	[VK_DRIVER_ID_AMD_OPEN_SOURCE] = "amdvlk",
	[VK_DRIVER_ID_MESA_RADV] = "radv",
	[VK_DRIVER_ID_NVIDIA_PROPRIETARY] = "nvidia",
	[VK_DRIVER_ID_INTEL_OPEN_SOURCE_MESA] = "anv",
	[VK_DRIVER_ID_MESA_LLVMPIPE] = "llvmpipe",
	[VK_DRIVER_ID_MESA_TURNIP] = "turnip",
	[VK_DRIVER_ID_MESA_V3DV] = "v3dv",
};

static bool has_extension(const struct device *device, const char *name)
{
	PFN_vkEnumerateDeviceExtensionProperties list =
		device->instance->next.EnumerateDeviceExtensionProperties;
	VkExtensionProperties *all;
	uint32_t count = 0;

	list(device->physical, NULL, &count, NULL);
	all = calloc(count, sizeof(*all));
	if (!all || list(device->physical, NULL, &count, all) < 0)
		count = 0;
	while (count && strcmp(all[count - 1].extensionName, name))
		count--;
	free(all);
	return count;
}

static void name_driver(struct device *device, const VkPhysicalDeviceProperties *properties)
{
	VkPhysicalDeviceDriverProperties driver = {
		.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES,
	};
	VkPhysicalDeviceProperties2 all = { .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
					    .pNext = &driver };
	const char *name = NULL;

	snprintf(driver.driverName, sizeof(driver.driverName), "vulkan-%04x", properties->vendorID);
	snprintf(driver.driverInfo, sizeof(driver.driverInfo), "%#x", properties->driverVersion);
	if (device->instance->get_properties2 &&
	    has_extension(device, VK_KHR_DRIVER_PROPERTIES_EXTENSION_NAME))
		device->instance->get_properties2(device->physical, &all);
	if (driver.driverID < XPMU_COUNT(drivers))
		name = drivers[driver.driverID];
	device->description.driver = frames_client_text(name ?: driver.driverName);
	device->description.version = frames_client_text(driver.driverInfo);
	device->description.model = frames_client_text(properties->deviceName);
}

static uint32_t count_timer_bits(const struct device *device)
{
	VkQueueFamilyProperties families[MAX_FAMILIES];
	uint32_t count = MAX_FAMILIES;

	device->instance->next.GetPhysicalDeviceQueueFamilyProperties(device->physical, &count,
								      families);
	for (uint32_t i = 0; i < count; i++) {
		if (families[i].queueFlags & VK_QUEUE_GRAPHICS_BIT)
			return families[i].timestampValidBits;
	}
	return 0;
}

void device_describe(struct device *device)
{
	struct frames_device *description = &device->description;
	VkPhysicalDeviceProperties properties;
	VkPhysicalDeviceFeatures features;

	device->instance->next.GetPhysicalDeviceProperties(device->physical, &properties);
	device->instance->next.GetPhysicalDeviceFeatures(device->physical, &features);
	name_driver(device, &properties);
	description->tick_fs = (__u64)(properties.limits.timestampPeriod * 1e6 + 0.5);
	description->timer_bits = count_timer_bits(device);
	if (properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU)
		description->flags |= FRAMES_DEVICE_SOFTWARE;
	if (features.pipelineStatisticsQuery)
		description->flags |= FRAMES_DEVICE_HAS_STATISTICS;
	if (device->instance->get_properties2 &&
	    has_extension(device, VK_KHR_PERFORMANCE_QUERY_EXTENSION_NAME))
		description->flags |= FRAMES_DEVICE_HAS_COUNTERS;

	description->effects_in_place = PIPELINE_EFFECTS | TEXTURE_EFFECTS |
					FRAMES_BIT(FRAMES_NO_DRAWS);
	for (int effect = 0; effect < FRAMES_NR_EFFECTS; effect++)
		description->why_not[effect] = frames_client_text(why_not[effect]);
	if (features.samplerAnisotropy) {
		device->max_anisotropy = properties.limits.maxSamplerAnisotropy;
	} else {
		description->effects_in_place &= ~FRAMES_BIT(FRAMES_FILTER_ANISOTROPIC);
		description->why_not[FRAMES_FILTER_ANISOTROPIC] =
			frames_client_text("the driver has no anisotropic filtering");
	}
}
