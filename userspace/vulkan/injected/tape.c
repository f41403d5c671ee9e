// SPDX-License-Identifier: LGPL-2.1-or-later
#include <utlist.h>

#include "descriptors.h"
#include "tape.h"

#define FRAMES_AHEAD 16
#define REBUILD "; build xpmu with newer Vulkan headers"

struct command_pool {
	struct object object;
	struct command_buffer *buffers;
};

/* A secondary buffer may be recorded anew while the tape of its primary is still wanted. */
struct execution {
	struct command head;
	uint32_t count;
	const struct tape *tapes[];
};

/* Counts the freed buffers, whose handles may come again. */
static unsigned int generation;

static __thread struct {
	VkCommandBuffer handle;
	struct command_buffer *buffer;
	unsigned int generation;
	/* Stands for a buffer that there was no memory to keep a record of. */
	struct command_buffer stray;
} latest;

static unsigned char kinds[NR_COMMANDS];

static struct command_buffer *look_up(VkCommandBuffer handle)
{
	struct device *device = device_of(handle);

	LOCKED;
	latest.handle = handle;
	latest.generation = generation;
	latest.stray.device = device;
	latest.buffer = OBJECT_FIND(device, COMMAND_BUFFER, (uintptr_t)handle) ?: &latest.stray;
	return latest.buffer;
}

struct command_buffer *command_buffer_of(VkCommandBuffer handle)
{
	if (latest.handle == handle &&
	    latest.generation == __atomic_load_n(&generation, __ATOMIC_RELAXED))
		return latest.buffer;
	return look_up(handle);
}

void *tape_append(struct command_buffer *buffer, enum command_id id, size_t size)
{
	struct tape *tape = buffer->tape;
	struct command *command = tape ? arena_alloc(&tape->object.arena, size) : NULL;

	if (!command)
		return NULL;
	command->id = id;
	*tape->end = command;
	tape->end = &command->next;
	tape->nr_draws += kinds[id] <= KIND_DISPATCH;
	if (kinds[id] == KIND_FOREIGN)
		tape->foreign = tape->foreign ?: registry_command_names[id];
	return command;
}

static const char *blame(const struct tape *tape)
{
	static __thread char text[FRAMES_MAX_TEXT];

	snprintf(text, sizeof(text), "the program records %s, which xpmu's layer cannot follow%s",
		 tape->foreign, tape->is_newer ? REBUILD : "");
	return text;
}

struct tape *tape_of(VkCommandBuffer handle, const char **why_not)
{
	struct command_buffer *buffer = command_buffer_of(handle);

	if (buffer->device->has_unwatched)
		*why_not = "the program can use too many commands that xpmu's layer lacks" REBUILD;
	else if (!buffer->tape)
		*why_not =
			"a command buffer for one submission was recorded many frames ahead, so its draws are missing";
	else if (buffer->tape->foreign)
		*why_not = blame(buffer->tape);
	else if (buffer->tape->object.arena.incomplete)
		*why_not = "a command buffer holds something that xpmu's layer cannot copy";
	else
		return buffer->tape;
	return NULL;
}

void tape_walk(const struct tape *tape, void (*visit)(void *context, const struct command *command),
	       void *context)
{
	for (const struct command *command = tape->first; command; command = command->next) {
		const struct execution *execution = (const struct execution *)command;

		if (command->id != COMMAND_ExecuteCommands) {
			visit(context, command);
			continue;
		}
		for (uint32_t i = 0; i < execution->count; i++)
			tape_walk(execution->tapes[i], visit, context);
	}
}

__attribute__((constructor)) static void sort_commands(void)
{
	/* The first that fits counts. */
	static const struct {
		const char *start;
		enum command_kind kind;
	} rules[] = {
		{ "BeginCustomResolve", KIND_FOREIGN },
		{ "BeginPerTile", KIND_FOREIGN },
		{ "BindDescriptorBufferEmbeddedSamplers2", KIND_FOREIGN },
		{ "BindDescriptorSets2", KIND_FOREIGN },
		{ "BindShaders", KIND_FOREIGN },
		{ "BindTileMemory", KIND_FOREIGN },
		{ "EndRendering2", KIND_FOREIGN },
		{ "PushConstants2", KIND_FOREIGN },
		{ "PushData", KIND_FOREIGN },
		{ "PushDescriptorSet2", KIND_FOREIGN },
		{ "PushDescriptorSetWithTemplate2", KIND_FOREIGN },
		{ "SetDescriptorBufferOffsets2", KIND_FOREIGN },
		{ "SetExclusiveScissorEnable", KIND_FOREIGN },
		{ "SetRendering", KIND_FOREIGN },
		{ "Draw", KIND_DRAW },
		{ "ExecuteGenerated", KIND_DRAW },
		{ "Dispatch", KIND_DISPATCH },
		{ "TraceRays", KIND_DISPATCH },
		{ "Clear", KIND_CLEAR },
		{ "Fill", KIND_CLEAR },
		{ "CopyQuery", KIND_OTHER },
		{ "Copy", KIND_BLIT },
		{ "Blit", KIND_BLIT },
		{ "Resolve", KIND_BLIT },
		{ "UpdateBuffer", KIND_BLIT },
		{ "Build", KIND_BLIT },
		{ "SetEvent", KIND_OTHER },
		{ "SetCheckpoint", KIND_OTHER },
		{ "SetPerformance", KIND_OTHER },
		{ "Set", KIND_STATE },
		{ "Bind", KIND_STATE },
		{ "Push", KIND_STATE },
		{ "", KIND_OTHER },
	};

	for (size_t id = 0; id < NR_COMMANDS; id++) {
		const char *name = registry_command_names[id] + strlen("vkCmd");
		size_t i = 0;

		while (strncmp(name, rules[i].start, strlen(rules[i].start)))
			i++;
		kinds[id] = rules[i].kind;
	}
}

enum command_kind command_kind(const struct command *command)
{
	return kinds[command->id];
}

static void release_buffer(struct object *object)
{
	struct command_buffer *buffer = (struct command_buffer *)object;

	DL_DELETE(buffer->pool->buffers, buffer);
	if (buffer->tape)
		object_put(&buffer->tape->object);
	__atomic_add_fetch(&generation, 1, __ATOMIC_RELAXED);
}

static void release_pool(struct object *object)
{
	struct command_pool *pool = (struct command_pool *)object;

	while (pool->buffers)
		object_put(&pool->buffers->object);
}

static VkResult VKAPI_CALL allocate_buffers(VkDevice handle,
					    const VkCommandBufferAllocateInfo *info,
					    VkCommandBuffer *made)
{
	struct device *device = device_of(handle);
	VkResult result = device->next.AllocateCommandBuffers(handle, info, made);
	struct command_pool *pool;

	LOCKED;
	pool = OBJECT_FIND(device, COMMAND_POOL, info->commandPool) ?:
		       OBJECT_ADD(device, COMMAND_POOL, info->commandPool, command_pool);
	if (result || !pool)
		return result;
	pool->object.release = release_pool;
	for (uint32_t i = 0; i < info->commandBufferCount; i++) {
		struct command_buffer *buffer =
			OBJECT_ADD(device, COMMAND_BUFFER, (uintptr_t)made[i], command_buffer);

		if (!buffer)
			continue;
		buffer->object.release = release_buffer;
		buffer->device = device;
		buffer->pool = pool;
		DL_APPEND(pool->buffers, buffer);
	}
	return result;
}

static void VKAPI_CALL free_buffers(VkDevice handle, VkCommandPool pool, uint32_t count,
				    const VkCommandBuffer *buffers)
{
	struct device *device = device_of(handle);

	LOCKED;
	for (uint32_t i = 0; i < count; i++) {
		struct object *buffer = OBJECT_FIND(device, COMMAND_BUFFER, (uintptr_t)buffers[i]);

		if (buffer)
			object_put(buffer);
	}
	device->next.FreeCommandBuffers(handle, pool, count, buffers);
}

/* A buffer for one submission needs no tape unless a frame that would play it is near. */
static bool may_be_played(VkCommandBufferUsageFlags flags)
{
	const struct frames_schedule *schedule = frames_client_schedule();
	uint64_t now = frames_client_frame_number(), next = schedule->frames.first;

	if (layer_role == FRAMES_REPLAY || schedule->order.effects ||
	    !(flags & VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT))
		return true;
	if (now > next && schedule->every)
		next += roundup(now - next, schedule->every);
	return next <= schedule->frames.last && next <= now + FRAMES_AHEAD;
}

static void start_tape(struct command_buffer *buffer, bool is_wanted)
{
	LOCKED;
	if (buffer->tape)
		object_put(&buffer->tape->object);
	buffer->tape = buffer->pool && is_wanted ?
			       object_new(buffer->device, sizeof(*buffer->tape)) :
			       NULL;
	if (buffer->tape)
		buffer->tape->end = &buffer->tape->first;
}

static VkResult VKAPI_CALL begin_buffer(VkCommandBuffer handle,
					const VkCommandBufferBeginInfo *info)
{
	struct command_buffer *buffer = command_buffer_of(handle);

	start_tape(buffer, !buffer->device->has_unwatched && may_be_played(info->flags));
	return buffer->device->next.BeginCommandBuffer(handle, info);
}

static void VKAPI_CALL execute_commands(VkCommandBuffer handle, uint32_t count,
					const VkCommandBuffer *secondaries)
{
	struct command_buffer *buffer = command_buffer_of(handle);
	struct execution *execution = tape_append(buffer, COMMAND_ExecuteCommands,
						  sizeof(*execution) + count * sizeof(void *));

	for (uint32_t i = 0; execution && i < count; i++) {
		const char *why_not;
		struct tape *tape = tape_of(secondaries[i], &why_not);

		if (!tape) {
			buffer->tape->object.arena.incomplete = true;
			break;
		}
		arena_keep(&buffer->tape->object.arena, &tape->object);
		execution->tapes[execution->count++] = tape;
		buffer->tape->nr_draws += tape->nr_draws;
	}
	buffer->device->next.CmdExecuteCommands(handle, count, secondaries);
}

/* Goes on the tape as plain writes, which need neither the template nor the size of its data. */
static void VKAPI_CALL push_with_template(VkCommandBuffer handle,
					  VkDescriptorUpdateTemplate template,
					  VkPipelineLayout layout, uint32_t set, const void *data)
{
	struct command_buffer *buffer = command_buffer_of(handle);
	struct cmd_PushDescriptorSetKHR *push =
		tape_append(buffer, COMMAND_PushDescriptorSetKHR, sizeof(*push));

	if (push) {
		struct arena *arena = &buffer->tape->object.arena;

		push->layout = layout;
		push->set = set;
		arena_hold(arena, VK_OBJECT_TYPE_PIPELINE_LAYOUT, (uint64_t)layout);
		template_expand(arena, template, data, push);
	}
	buffer->device->next.CmdPushDescriptorSetWithTemplateKHR(handle, template, layout, set,
								 data);
}

const struct hook tape_hooks[] = {
	HOOK(AllocateCommandBuffers, allocate_buffers, NEEDS_TAPES),
	HOOK(FreeCommandBuffers, free_buffers, NEEDS_TAPES),
	HOOK(BeginCommandBuffer, begin_buffer, NEEDS_TAPES),
	HOOK(CmdExecuteCommands, execute_commands, NEEDS_TAPES),
	HOOK(CmdPushDescriptorSetWithTemplateKHR, push_with_template, NEEDS_TAPES),
	{},
};
