// SPDX-License-Identifier: LGPL-2.1-or-later
/* The layer's face to the loader, and its instances. */
#include <errno.h>
#include <pthread.h>
#include <utlist.h>

#include "bounds.h"
#include "queues.h"

__u32 layer_role;

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static struct instance *instances;

int layer_lock(void)
{
	return pthread_mutex_lock(&lock);
}

void layer_unlock(const int *unused __attribute__((unused)))
{
	pthread_mutex_unlock(&lock);
}

struct instance *instance_of(const void *handle)
{
	struct instance *instance;

	LOCKED;
	LL_SEARCH_SCALAR2(instances, instance, key, key_of(handle), next_instance);
	return instance;
}

/* A replay of Zink's calls has Zink's name too, but no GL above it. */
static __u32 hello_flags(const VkApplicationInfo *program)
{
	bool is_zink = program && program->pEngineName &&
		       !strcmp(program->pEngineName, "mesa zink");

	return is_zink && strcmp(program_invocation_short_name, "gfxrecon-replay") ?
		       FRAMES_HELLO_TRANSLATED :
		       0;
}

static void load_calls(struct instance *instance, const VkInstanceCreateInfo *info)
{
	const char *properties2 = NULL;

#define LOAD(name) \
	instance->next.name = (PFN_vk##name)instance->get_address(instance->handle, "vk" #name);
	INSTANCE_CALLS(LOAD)
#undef LOAD
	if (info->pApplicationInfo && info->pApplicationInfo->apiVersion >= VK_API_VERSION_1_1)
		properties2 = "vkGetPhysicalDeviceProperties2";
	if (has_name(info->ppEnabledExtensionNames, info->enabledExtensionCount,
		     VK_KHR_GET_PHYSICAL_DEVICE_PROPERTIES_2_EXTENSION_NAME))
		properties2 = "vkGetPhysicalDeviceProperties2KHR";
	if (properties2)
		instance->get_properties2 =
			(PFN_vkGetPhysicalDeviceProperties2)instance->get_address(instance->handle,
										  properties2);
}

static VkResult VKAPI_CALL create_instance(const VkInstanceCreateInfo *info,
					   const VkAllocationCallbacks *allocator,
					   VkInstance *handle)
{
	struct instance *instance = calloc(1, sizeof(*instance));
	PFN_vkCreateInstance create;
	VkResult result;

	if (!instance)
		return VK_ERROR_OUT_OF_HOST_MEMORY;
	instance->get_address = loader_step_down(info);
	create = (PFN_vkCreateInstance)instance->get_address(NULL, "vkCreateInstance");
	layer_role =
		frames_client_open(FRAMES_API_VULKAN, hello_flags(info->pApplicationInfo))->role;
	result = create(info, allocator, handle);
	if (result) {
		free(instance);
		return result;
	}
	instance->handle = *handle;
	instance->key = key_of(*handle);
	load_calls(instance, info);

	LOCKED;
	LL_PREPEND2(instances, instance, next_instance);
	return VK_SUCCESS;
}

static void VKAPI_CALL destroy_instance(VkInstance handle, const VkAllocationCallbacks *allocator)
{
	struct instance *instance = handle ? instance_of(handle) : NULL;

	LOCKED;
	if (!instance)
		return;
	LL_DELETE2(instances, instance, next_instance);
	instance->next.DestroyInstance(handle, allocator);
	free(instance);
}

static void VKAPI_CALL get_format_properties(VkPhysicalDevice physical, VkFormat format,
					     VkFormatProperties *properties)
{
	if (format == VULKAN_FRAME_BEGINS || format == VULKAN_FRAME_ENDS)
		replay_mark(format);
	else
		instance_of(physical)->next.GetPhysicalDeviceFormatProperties(physical, format,
									      properties);
}

static PFN_vkVoidFunction VKAPI_CALL get_address(VkInstance handle, const char *name)
{
	static const struct {
		const char *name;
		PFN_vkVoidFunction function;
	} own[] = {
		{ "vkGetInstanceProcAddr", (PFN_vkVoidFunction)get_address },
		{ "vkGetDeviceProcAddr", (PFN_vkVoidFunction)device_get_address },
		{ "vkCreateInstance", (PFN_vkVoidFunction)create_instance },
		{ "vkDestroyInstance", (PFN_vkVoidFunction)destroy_instance },
		{ "vkCreateDevice", (PFN_vkVoidFunction)device_create },
	};
	const struct instance *instance = handle ? instance_of(handle) : NULL;
	PFN_vkVoidFunction next;

	for (size_t i = 0; i < XPMU_COUNT(own); i++) {
		if (!strcmp(name, own[i].name))
			return own[i].function;
	}
	if (layer_role == FRAMES_REPLAY && !strcmp(name, "vkGetPhysicalDeviceFormatProperties"))
		return (PFN_vkVoidFunction)get_format_properties;
	next = instance ? instance->get_address(handle, name) : NULL;
	return next ? device_label_hook(name) ?: next : NULL;
}

__attribute__((visibility("default"))) VkResult VKAPI_CALL
vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *pVersionStruct)
{
	return loader_agree(pVersionStruct, get_address, device_get_address);
}
