// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What llvmpipe lacks, preloaded beneath the layer. GL_MODEL holds words:
 *
 *   counters    GL_AMD_performance_monitor, as its specification has it, with these faults:
 *   refuse        glBeginPerfMonitorAMD() gives an error
 *   crash         it crashes
 *   immediate   a timestamp waits for the work before it, as on a GPU that has no tiles
 *   reversed    the timer runs backwards
 *   disjoint    every third pass is disjoint, and its timer leaps by a minute (GL ES)
 */
#define GL_GLEXT_PROTOTYPES
#include <GL/gl.h>
#include <dlfcn.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define GL_GPU_DISJOINT_EXT 0x8FBB
#define GROUP 7
#define MAX_QUERIES 65536

static const struct {
	const char *name;
	GLenum type;
} counters[] = {
	{ "model_cycles", GL_UNSIGNED_INT64_AMD },
	{ "model_busy", GL_PERCENTAGE_AMD },
	{ "model_reads", GL_UNSIGNED_INT },
	{ "model_one_too_many", GL_UNSIGNED_INT },
};

static unsigned int selected, polls, disjoint_reads;
static GLuint64 stamps[MAX_QUERIES];

static bool is(const char *word)
{
	return strstr(getenv("GL_MODEL") ?: "", word);
}

/* The dispatch library has every function, whichever library the program has loaded. */
static void *find(const char *name)
{
	static void *(*get)(const char *name);

	if (!get)
		get = dlsym(dlopen("libGLdispatch.so.0", RTLD_LAZY), "__glDispatchGetProcAddress");
	return get(name);
}

#define REAL(name) ((__typeof__(name) *)find(#name))

static bool is_in_disjoint_pass(void)
{
	/* The layer reads the flag before and after each pass. */
	return is("disjoint") && disjoint_reads % 6 == 5;
}

void glGetIntegerv(GLenum pname, GLint *params)
{
	REAL(glGetIntegerv)(pname, params);
	if (pname == GL_NUM_EXTENSIONS && is("counters"))
		++*params;
	if (pname == GL_GPU_DISJOINT_EXT) {
		*params = is_in_disjoint_pass();
		disjoint_reads++;
	}
}

const GLubyte *glGetStringi(GLenum name, GLuint index)
{
	GLint count;

	REAL(glGetIntegerv)(GL_NUM_EXTENSIONS, &count);
	if (name == GL_EXTENSIONS && index == (GLuint)count)
		return (const GLubyte *)"GL_AMD_performance_monitor";
	return REAL(glGetStringi)(name, index);
}

void glQueryCounter(GLuint id, GLenum target)
{
	static GLuint64 leaps_ns;
	struct timespec now;

	REAL(glQueryCounter)(id, target);
	if (is("immediate"))
		REAL(glFinish)();
	if (is_in_disjoint_pass())
		leaps_ns += 60000000000;
	clock_gettime(CLOCK_MONOTONIC, &now);
	stamps[id % MAX_QUERIES] = now.tv_sec * 1000000000ULL + now.tv_nsec + leaps_ns;
}

void glGetQueryObjectui64v(GLuint id, GLenum pname, GLuint64 *params)
{
	GLuint64 stamp = stamps[id % MAX_QUERIES];

	REAL(glGetQueryObjectui64v)(id, pname, params);
	if (stamp && is("immediate"))
		*params = stamp;
	if (stamp && is("reversed"))
		*params = (1ULL << 62) - stamp;
}

__typeof__(glQueryCounter) glQueryCounterEXT __attribute__((alias("glQueryCounter")));
__typeof__(glGetQueryObjectui64v) glGetQueryObjectui64vEXT
	__attribute__((alias("glGetQueryObjectui64v")));

void glGetPerfMonitorGroupsAMD(GLint *numGroups, GLsizei groupsSize, GLuint *groups)
{
	*numGroups = 1;
	if (groupsSize)
		*groups = GROUP;
}

void glGetPerfMonitorCountersAMD(GLuint group, GLint *numCounters, GLint *maxActiveCounters,
				 GLsizei counterSize, GLuint *list)
{
	*numCounters = group == GROUP ? 4 : 0;
	*maxActiveCounters = 3;
	for (GLint i = 0; i < *numCounters && i < counterSize; i++)
		list[i] = i;
}

void glGetPerfMonitorCounterStringAMD(GLuint group, GLuint counter, GLsizei bufSize,
				      GLsizei *length, GLchar *counterString)
{
	(void)group, (void)length;
	snprintf(counterString, bufSize, "%s", counters[counter].name);
}

void glGetPerfMonitorCounterInfoAMD(GLuint group, GLuint counter, GLenum pname, void *data)
{
	(void)group, (void)pname;
	*(GLenum *)data = counters[counter].type;
}

void glGenPerfMonitorsAMD(GLsizei n, GLuint *monitors)
{
	for (GLsizei i = 0; i < n; i++)
		monitors[i] = i + 1;
}

void glSelectPerfMonitorCountersAMD(GLuint monitor, GLboolean enable, GLuint group,
				    GLint numCounters, GLuint *counterList)
{
	(void)monitor, (void)group;
	for (GLint i = 0; enable && i < numCounters; i++)
		selected |= 1U << counterList[i];
}

void glBeginPerfMonitorAMD(GLuint monitor)
{
	(void)monitor;
	if (is("crash"))
		raise(SIGSEGV);
	if (is("refuse") || selected != 7)
		REAL(glLineWidth)(-1);
}

void glEndPerfMonitorAMD(GLuint monitor)
{
	(void)monitor;
	polls = 0;
}

/* The result is late, and in another order than the counters'. */
void glGetPerfMonitorCounterDataAMD(GLuint monitor, GLenum pname, GLsizei dataSize, GLuint *data,
				    GLint *bytesWritten)
{
	/* 42.5 as a float, 2^32 + 5, and 9. */
	static const GLuint result[] = { GROUP, 1, 0x422a0000, GROUP, 0, 5, 1, GROUP, 2, 9 };

	(void)monitor;
	if (pname == GL_PERFMON_RESULT_AVAILABLE_AMD) {
		*data = ++polls > 1;
	} else if (polls > 1 && (size_t)dataSize >= sizeof(result)) {
		memcpy(data, result, sizeof(result));
		*bytesWritten = sizeof(result);
	}
}
