// SPDX-License-Identifier: LGPL-2.1-or-later
/* The driver's own counters, through GL_AMD_performance_monitor: the first that it can count. */
#include <sys/param.h>
#include <unistd.h>

#include "layer.h"

#define MAX_GROUPS 64
#define MAX_COUNTERS 64
#define MAX_PER_GROUP 8
#define WAIT_MS 1000

static struct counter {
	GLuint group, id, type;
	char name[96];
} counters[MAX_COUNTERS];
static unsigned int nr_counters;
/* After one failure the driver is left alone. */
static const char *failure;

static void choose_in_group(GLuint group)
{
	GLint count = 0, at_once = 0;
	GLuint ids[MAX_PER_GROUP];

	GL(GetPerfMonitorCountersAMD, group, &count, &at_once, MAX_PER_GROUP, ids);
	count = MIN(MIN(count, at_once), MAX_PER_GROUP);
	for (GLint i = 0; i < count && nr_counters < MAX_COUNTERS; i++) {
		struct counter *counter = &counters[nr_counters++];

		*counter = (struct counter){ .group = group, .id = ids[i] };
		GL(GetPerfMonitorCounterInfoAMD, group, ids[i], GL_COUNTER_TYPE_AMD,
		   &counter->type);
		GL(GetPerfMonitorCounterStringAMD, group, ids[i], sizeof(counter->name) - 1, NULL,
		   counter->name);
	}
}

static void create_monitor(void)
{
	GLuint groups[MAX_GROUPS], *monitor = &gl_current->monitor;
	GLint count = 0;

	if (!nr_counters)
		GL(GetPerfMonitorGroupsAMD, &count, MAX_GROUPS, groups);
	for (GLint i = 0; i < MIN(count, MAX_GROUPS); i++)
		choose_in_group(groups[i]);
	GL(GenPerfMonitorsAMD, 1, monitor);
	for (struct counter *counter = counters; counter < counters + nr_counters; counter++)
		GL(SelectPerfMonitorCountersAMD, *monitor, GL_TRUE, counter->group, 1,
		   &counter->id);
}

const char *gl_counters_begin(void)
{
	if (!gl_current->has.monitors)
		return "the driver has no GL_AMD_performance_monitor";
	if (failure)
		return failure;
	gl_guard_begin();
	if (!gl_current->monitor)
		create_monitor();
	if (nr_counters)
		GL(BeginPerfMonitorAMD, gl_current->monitor);
	if (!gl_guard_end())
		failure = "the driver refused to start its counters";
	else if (!nr_counters)
		failure = "the driver has no counters";
	return failure;
}

static bool wait_for_result(void)
{
	GLuint is_ready = 0;

	GL(Finish);
	for (int ms = 0; ms < WAIT_MS; ms++, usleep(1000)) {
		GL(GetPerfMonitorCounterDataAMD, gl_current->monitor,
		   GL_PERFMON_RESULT_AVAILABLE_AMD, sizeof(is_ready), &is_ready, NULL);
		if (is_ready)
			break;
	}
	return is_ready;
}

/* Each value comes after its group and its counter. Returns the words used, or 0. */
static size_t add_value(const GLuint *words, size_t left)
{
	for (struct counter *counter = counters; counter < counters + nr_counters; counter++) {
		size_t size = counter->type == GL_UNSIGNED_INT64_AMD ? 4 : 3;
		union {
			GLuint64 wide;
			GLuint narrow;
			GLfloat real;
		} raw = {};
		double value;

		if (left < size || counter->group != words[0] || counter->id != words[1])
			continue;
		memcpy(&raw, words + 2, (size - 2) * sizeof(*words));
		if (counter->type == GL_UNSIGNED_INT64_AMD)
			value = (double)raw.wide;
		else
			value = counter->type == GL_UNSIGNED_INT ? (double)raw.narrow : raw.real;
		gl_pass_add_value(counter->name, counter->type == GL_PERCENTAGE_AMD ? "%" : NULL,
				  value);
		return size;
	}
	return 0;
}

const char *gl_counters_end(void)
{
	GLuint words[4 * MAX_COUNTERS] = {};
	GLint size = 0;
	size_t count;

	gl_guard_begin();
	GL(EndPerfMonitorAMD, gl_current->monitor);
	if (wait_for_result())
		GL(GetPerfMonitorCounterDataAMD, gl_current->monitor, GL_PERFMON_RESULT_AMD,
		   sizeof(words), words, &size);
	if (!gl_guard_end() || size <= 0)
		failure = "the driver's counters gave no result";
	count = MIN((size_t)size, sizeof(words)) / sizeof(*words);
	for (size_t at = 0, used; !failure && at < count; at += used) {
		used = add_value(words + at, count - at);
		if (!used)
			failure = "the driver gave counters that were not asked for";
	}
	return failure;
}
