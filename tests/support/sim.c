// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sim.h"

#define SIM_ROOT "/sys/kernel/config/xpmu_sim/"
#define TIMEOUT_S 120
#define POLL_US 10000
#define POLLS 3000

int try_write_text(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC);
	int result = fd < 0 || write(fd, text, strlen(text)) < 0 ? -errno : 0;

	if (fd >= 0)
		close(fd);
	return result;
}

void write_text(const char *path, const char *text)
{
	int result = try_write_text(path, text);

	ck_assert_msg(!result, "writing %s to %s: %s", text, path, strerror(-result));
}

const char *read_line(const char *path)
{
	static char line[512];
	FILE *file = fopen(path, "re");

	ck_assert_msg(file && fgets(line, sizeof(line), file), "%s: %s", path, strerror(errno));
	fclose(file);
	line[strcspn(line, "\n")] = '\0';
	return line;
}

void await_line(const char *path, const char *text)
{
	for (int i = 0; i < POLLS && strcmp(read_line(path), text) != 0; i++)
		usleep(POLL_US);
	ck_assert_str_eq(read_line(path), text);
}

static void make_folder(const char *path, size_t length)
{
	char folder[PATH_MAX];

	snprintf(folder, sizeof(folder), SIM_ROOT "%.*s", (int)length, path);
	ck_assert_msg(!mkdir(folder, 0755) || errno == EEXIST, "%s: %s", folder, strerror(errno));
}

void sim_set(const char *path, const char *settings, ...)
{
	char file[PATH_MAX], text[512], *rest = text;
	va_list arguments;

	va_start(arguments, settings);
	vsnprintf(text, sizeof(text), settings, arguments);
	va_end(arguments);

	make_folder(path, strcspn(path, "/"));
	make_folder(path, strlen(path));
	for (char *value; (value = strsep(&rest, " ")) && *value;) {
		snprintf(file, sizeof(file), SIM_ROOT "%s/%s", path, strsep(&value, "="));
		write_text(file, value);
	}
}

uint64_t sim_get(const char *path)
{
	char file[PATH_MAX];

	snprintf(file, sizeof(file), SIM_ROOT "%s", path);
	return strtoull(read_line(file), NULL, 10);
}

static void remove_folders(const char *pattern)
{
	glob_t folders;

	if (glob(pattern, GLOB_ONLYDIR, NULL, &folders))
		return;
	for (size_t i = 0; i < folders.gl_pathc; i++)
		rmdir(folders.gl_pathv[i]);
	globfree(&folders);
}

static void remove_devices(void)
{
	remove_folders(SIM_ROOT "*/*");
	remove_folders(SIM_ROOT "*");
}

void remove_module(const char *name)
{
	ck_assert_msg(!syscall(SYS_delete_module, name, O_NONBLOCK) || errno == ENOENT,
		      "unloading %s: %s", name, strerror(errno));
}

void sim_unload(void)
{
	remove_devices();
	remove_module("xpmu_sim");
}

void load_module(const char *name)
{
	char *argv[] = { "modprobe", (char *)name, NULL };
	int status;
	pid_t pid;

	ck_assert_int_eq(posix_spawnp(&pid, argv[0], NULL, NULL, argv, environ), 0);
	ck_assert_int_eq(waitpid(pid, &status, 0), pid);
	ck_assert_int_eq(status, 0);
}

/* Without modprobe, whose processes would take most of a test's time in the debug guest. */
int try_insert_module(const char *name)
{
	char path[PATH_MAX];
	int fd, result;

	snprintf(path, sizeof(path), "%s/module/%s/%s.ko", getenv("XPMU_BUILD"),
		 getenv("XPMU_KERNEL"), name);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	result = fd < 0 || syscall(SYS_finit_module, fd, "", 0) ? -errno : 0;
	if (fd >= 0)
		close(fd);
	return result;
}

static void insert_module(const char *name)
{
	int result = try_insert_module(name);

	ck_assert_msg(!result, "loading %s: %s", name, strerror(-result));
}

void sim_load(void)
{
	insert_module("xpmu_sim");
}

static void reload_modules(void)
{
	sim_unload();
	remove_module("xpmu");
	insert_module("xpmu");
	sim_load();
}

TCase *sim_tcase(const char *name)
{
	TCase *tcase = tcase_create(name);

	tcase_add_checked_fixture(tcase, reload_modules, NULL);
	tcase_add_unchecked_fixture(tcase, NULL, remove_devices);
	tcase_set_timeout(tcase, TIMEOUT_S);
	return tcase;
}

bool guest_clock_is_steady(void)
{
	return !strcmp(getenv("XPMU_KERNEL") ?: "", "debug");
}
