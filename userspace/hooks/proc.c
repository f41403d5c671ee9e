// SPDX-License-Identifier: GPL-2.0-or-later
#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include "proc.h"
#include "userspace/lib/error.h"

#define PROC_PATH_SIZE (PATH_MAX + 64)
/* As proc(5) counts the fields of "stat". */
#define STAT_NAME_FIELD 2
#define STAT_START_FIELD 22
#define STAT_CPU_FIELD 39
#define STAT_HEAP_FIELD 47

int proc_open(pid_t tid, int flags, const char *format, ...)
{
	char path[PROC_PATH_SIZE];
	int fd, length = snprintf(path, sizeof(path), "/proc/%d/", tid);
	va_list args;

	va_start(args, format);
	vsnprintf(path + length, sizeof(path) - length, format, args);
	va_end(args);
	fd = open(path, flags | O_CLOEXEC);
	return fd < 0 ? -errno : fd;
}

int proc_link(pid_t tid, const char *name, char *target, size_t size)
{
	char path[PROC_PATH_SIZE];
	ssize_t length;

	snprintf(path, sizeof(path), "/proc/%d/%s", tid, name);
	length = readlink(path, target, size - 1);
	target[length < 0 ? 0 : length] = '\0';
	return length < 0 ? -errno : length;
}

int proc_read(pid_t tid, const char *name, char *text, size_t size)
{
	int fd = proc_open(tid, O_RDONLY, "%s", name), length;

	text[0] = '\0';
	if (fd < 0)
		return fd;
	length = read(fd, text, size - 1);
	if (length < 0)
		length = -errno;
	else
		text[length] = '\0';
	close(fd);
	return length;
}

int proc_stat(pid_t tid, const char *path, struct stat *status)
{
	char whole[PROC_PATH_SIZE];

	snprintf(whole, sizeof(whole), "/proc/%d/%s/%s", tid, path[0] == '/' ? "root" : "cwd",
		 path);
	return stat(whole, status) ? -errno : 0;
}

bool proc_field(pid_t tid, const char *name, const char *key, char *value, size_t size)
{
	int fd = proc_open(tid, O_RDONLY, "%s", name);
	FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
	size_t room = 0, length = strlen(key);
	bool is_found = false;
	char *line = NULL;

	while (file && !is_found && getline(&line, &room, file) > 0)
		is_found = !strncmp(line, key, length) && line[length] == ':';
	if (is_found) {
		const char *start = line + length + 1 + strspn(line + length + 1, " \t");

		snprintf(value, size, "%.*s", (int)strcspn(start, "\n"), start);
	}
	free(line);
	if (file)
		fclose(file);
	return is_found;
}

long long proc_status(pid_t tid, const char *key)
{
	char value[512];

	if (!proc_field(tid, "status", key, value, sizeof(value)))
		return -1;
	return strtoll(strrchr(value, '\t') ?: value, NULL, 10);
}

__u64 proc_signals(pid_t tid, const char *key)
{
	char value[32];

	return proc_field(tid, "status", key, value, sizeof(value)) ? strtoull(value, NULL, 16) : 0;
}

__u64 proc_auxv(pid_t tid, __u64 type)
{
	__u64 pairs[128][2] = { 0 };

	proc_read(tid, "auxv", (char *)pairs, sizeof(pairs));
	for (size_t i = 0; i < XPMU_COUNT(pairs); i++) {
		if (pairs[i][0] == type)
			return pairs[i][1];
	}
	return 0;
}

/* A number in "stat", or 0. The name before it can hold anything. */
static __u64 stat_number(pid_t tid, int wanted)
{
	char text[2048];
	const char *at;

	proc_read(tid, "stat", text, sizeof(text));
	at = strrchr(text, ')');
	for (int field = STAT_NAME_FIELD; at && field < wanted; field++)
		at = strchr(at + 1, ' ');
	return at ? strtoull(at, NULL, 10) : 0;
}

__u64 proc_heap_start(pid_t tid)
{
	return stat_number(tid, STAT_HEAP_FIELD);
}

__u64 proc_start_time(pid_t tid)
{
	return stat_number(tid, STAT_START_FIELD);
}

__u32 proc_last_cpu(pid_t tid)
{
	return stat_number(tid, STAT_CPU_FIELD);
}

bool proc_is_dead(pid_t tid)
{
	char state[2];

	return !proc_field(tid, "status", "State", state, sizeof(state)) || strchr("ZX", state[0]);
}

static int is_number(const struct dirent *entry)
{
	return isdigit((unsigned char)entry->d_name[0]);
}

int proc_list(const char *folder, pid_t **ids)
{
	struct dirent **entries;
	int count = scandir(folder, &entries, is_number, NULL);

	*ids = NULL;
	if (count < 0)
		return -errno;
	*ids = calloc(count + 1, sizeof(**ids));
	for (int i = 0; i < count; i++) {
		if (*ids)
			(*ids)[i] = strtol(entries[i]->d_name, NULL, 10);
		free(entries[i]);
	}
	free(entries);
	return *ids ? count : -ENOMEM;
}

static int check_transfer(ssize_t done, size_t size, const char *verb, __u64 address)
{
	if (done == (ssize_t)size)
		return 0;
	if (!done)
		return xpmu_fail(-ESRCH, "it has ended");
	return xpmu_fail(-EFAULT, "cannot %s its memory at %#llx", verb, address);
}

int memory_read(int memory, __u64 address, void *bytes, size_t size)
{
	return check_transfer(pread(memory, bytes, size, address), size, "read", address);
}

int memory_write(int memory, __u64 address, const void *bytes, size_t size)
{
	return check_transfer(pwrite(memory, bytes, size, address), size, "write to", address);
}
