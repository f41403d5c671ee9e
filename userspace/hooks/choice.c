// SPDX-License-Identifier: GPL-2.0-or-later
#include <fcntl.h>
#include <fnmatch.h>
#include <libgen.h>
#include <stdlib.h>
#include <unistd.h>

#include "choice.h"
#include "maps.h"

#define SYSTEM_PATHS \
	"@(?(/usr)/@(lib?(32|64|x32|exec)|?(s)bin)|/run/host|/overrides|*/steam-runtime)/*"
/* These hold everybody's libraries, whatever a program's RUNPATH says. */
#define SHARED_FOLDERS "?(/run/host)?(/usr)/lib?(32|64)?(/+([!/])-linux-+([!/]))"
#define SHELLS "@(sh|ash|bash|dash|ksh|mksh|zsh|csh|tcsh|fish|busybox)"
#define WRAPPERS                                                                                   \
	"@(env|nice|ionice|nohup|stdbuf|taskset|chrt|numactl|time|timeout|setsid|setpriv|setarch|" \
	"prlimit|flock|chroot|unshare|nsenter|bwrap|runuser|strace)"
#define WINE "wine?(64)?(-preloader)"

static bool fits(const char *glob, const char *text)
{
	return !fnmatch(glob, text, FNM_EXTMATCH);
}

static const char *name_of(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

static bool fits_name_or_path(const char *glob, const char *path)
{
	return !strcmp(glob, name_of(path)) || !strcmp(glob, path) ||
	       !fnmatch(glob, name_of(path), 0) || (strchr(glob, '/') && !fnmatch(glob, path, 0));
}

static void read_name(pid_t tid, char *name, size_t size)
{
	proc_read(tid, "comm", name, size);
	*strchrnul(name, '\n') = '\0';
}

void program_identify(struct program *program, pid_t tid)
{
	if (proc_link(tid, "exe", program->path, sizeof(program->path)) < 0)
		read_name(tid, program->path, sizeof(program->path));
	maps_trim_path(program->path);
	program->nr_folders = 0;
}

__u64 program_exec_path(pid_t tid, char path[PATH_MAX])
{
	__u64 address = proc_auxv(tid, AT_EXECFN);
	int memory = proc_open(tid, O_RDONLY, "mem");
	ssize_t length = memory < 0 ? -1 : pread(memory, path, PATH_MAX - 1, address);

	if (memory >= 0)
		close(memory);
	path[length < 0 ? 0 : length] = '\0';
	return length > 0 ? address : 0;
}

bool program_was_named(pid_t tid, const char *exec_path)
{
	struct stat named, running;
	int fd = proc_open(tid, O_PATH, "exe");
	bool is_same = fd >= 0 && !fstat(fd, &running) && !proc_stat(tid, exec_path, &named) &&
		       is_same_file(&named, &running);

	if (fd >= 0)
		close(fd);
	return is_same;
}

bool program_is_wine(const struct program *program)
{
	return fits(WINE, name_of(program->path));
}

static bool is_system_program(const struct program *program, const char *names)
{
	return fits(SYSTEM_PATHS, program->path) && fits(names, name_of(program->path));
}

bool program_is_wrapper(const struct program *program)
{
	return is_system_program(program, WRAPPERS);
}

enum program_role program_role_after_exec(const struct program *program, enum program_role role)
{
	if (role == ROLE_DESCENDANT)
		return role;
	/* Before the command's first exec, there is no program. */
	return !*program->path || program_is_wrapper(program) ? ROLE_COMMAND : ROLE_SUCCESSOR;
}

bool program_is_chosen(const struct program *program, const struct hooks_options *options,
		       pid_t tid, enum program_role role)
{
	char path[PATH_MAX];

	if (options->process) {
		read_name(tid, path, sizeof(path));
		return fits_name_or_path(options->process, program->path) ||
		       fits_name_or_path(options->process, path) ||
		       (program_exec_path(tid, path) && fits_name_or_path(options->process, path));
	}
	if (role == ROLE_ATTACHED || !fits(SYSTEM_PATHS, program->path))
		return true;
	if (role == ROLE_DESCENDANT || program_is_wrapper(program))
		return false;
	return !is_system_program(program, SHELLS) ||
	       (role == ROLE_COMMAND && program_exec_path(tid, path) &&
		program_was_named(tid, path));
}

static void add_folder(struct program *program, pid_t tid, const char *origin, const char *folder)
{
	static const char *const spellings[] = { "$ORIGIN", "${ORIGIN}" };
	char path[2 * PATH_MAX];

	snprintf(path, sizeof(path), "%s", folder);
	for (size_t i = 0; i < XPMU_COUNT(spellings); i++) {
		if (!strncmp(folder, spellings[i], strlen(spellings[i])))
			snprintf(path, sizeof(path), "%s%s", origin, folder + strlen(spellings[i]));
	}
	if (program->nr_folders < PROGRAM_MAX_FOLDERS &&
	    !proc_stat(tid, path, &program->folders[program->nr_folders]))
		program->nr_folders++;
}

void program_find_folders(struct program *program, pid_t tid, const char *search_path)
{
	char path[PATH_MAX], list[PATH_MAX], *rest = list;
	const char *origin = dirname(memcpy(path, program->path, sizeof(path)));

	program->nr_folders = 0;
	add_folder(program, tid, origin, origin);
	snprintf(list, sizeof(list), "%s", search_path ?: "");
	while (rest && *rest)
		add_folder(program, tid, origin, strsep(&rest, ":"));
}

static bool is_in_own_folder(const struct program *program, pid_t tid, const char *path)
{
	char copy[PATH_MAX];
	const char *folder;
	struct stat status;

	snprintf(copy, sizeof(copy), "%s", path);
	folder = dirname(copy);
	if (fits(SHARED_FOLDERS, folder) || proc_stat(tid, folder, &status))
		return false;
	for (size_t i = 0; i < program->nr_folders; i++) {
		if (is_same_file(&status, &program->folders[i]))
			return true;
	}
	return false;
}

bool program_module_is_chosen(const struct program *program, const struct hooks_options *options,
			      pid_t tid, const char *path)
{
	bool is_named = false;

	for (size_t i = 0; i < options->nr_modules; i++) {
		if (fits_name_or_path(options->modules[i], path)) {
			options->has_matched[i] = true;
			is_named = true;
		}
	}
	if (options->nr_modules)
		return is_named;
	return !strcmp(path, program->path) || !fits(SYSTEM_PATHS, path) ||
	       is_in_own_folder(program, tid, path);
}
