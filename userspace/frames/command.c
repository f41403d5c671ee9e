// SPDX-License-Identifier: GPL-2.0-or-later
#include <argz.h>
#include <envz.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <ftw.h>
#include <signal.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

#include "command.h"
#include "driver/model/env.h"

#define LOG_TAIL 160
#define NAP_US 2000

#define DRIVER_VARIABLES                                                                         \
	"@(DISPLAY|WAYLAND_DISPLAY|XAUTHORITY|DRI_PRIME|EGL_PLATFORM|VK_ICD_FILENAMES|"          \
	"VK_DRIVER_FILES|@(MESA|GALLIUM|LIBGL|LP|ZINK|RADV|AMD|INTEL|ANV|__NV|__GL|__GLX|__EGL|" \
	"__VK)_*)=*"

void frames_command_init(struct frames_command *command)
{
	*command = (struct frames_command){};
	command->is_broken =
		argz_create(environ, &command->environment, &command->environment_size);
}

void frames_command_free(struct frames_command *command)
{
	free(command->arguments);
	free(command->environment);
	*command = (struct frames_command){};
}

void frames_command_add(struct frames_command *command, const char *format, ...)
{
	char *word = NULL;
	va_list arguments;

	va_start(arguments, format);
	if (vasprintf(&word, format, arguments) < 0)
		word = NULL;
	va_end(arguments);
	if (!word || argz_add(&command->arguments, &command->arguments_size, word))
		command->is_broken = true;
	free(word);
}

const char *frames_command_get(const struct frames_command *command, const char *name)
{
	return envz_get(command->environment, command->environment_size, name);
}

void frames_command_set(struct frames_command *command, const char *name, const char *value)
{
	if (!value)
		envz_remove(&command->environment, &command->environment_size, name);
	else if (envz_add(&command->environment, &command->environment_size, name, value))
		command->is_broken = true;
}

static void set_joined(struct frames_command *command, const char *name, const char *first,
		       const char *second)
{
	char *list;

	if (asprintf(&list, "%s%s%s", first, *first && *second ? ":" : "", second) < 0) {
		command->is_broken = true;
		return;
	}
	frames_command_set(command, name, list);
	free(list);
}

void frames_command_prepend(struct frames_command *command, const char *name, const char *value)
{
	set_joined(command, name, value, frames_command_get(command, name) ?: "");
}

void frames_command_append(struct frames_command *command, const char *name, const char *value)
{
	set_joined(command, name, frames_command_get(command, name) ?: "", value);
}

void frames_command_adopt(struct frames_command *command, const char *environment, size_t size)
{
	for (const char *entry = NULL; (entry = argz_next(environment, size, entry));) {
		if (!fnmatch(DRIVER_VARIABLES, entry, FNM_EXTMATCH) &&
		    envz_merge(&command->environment, &command->environment_size, entry,
			       strlen(entry) + 1, true))
			command->is_broken = true;
	}
}

bool frames_is_interrupted(void)
{
	sigset_t pending;

	sigpending(&pending);
	return sigismember(&pending, SIGINT) || sigismember(&pending, SIGTERM) ||
	       sigismember(&pending, SIGHUP) || sigismember(&pending, SIGQUIT);
}

int frames_make_folder(const char *parent, char path[PATH_MAX])
{
	char real[PATH_MAX];

	/* The full path, since the command may change its folder. */
	parent = parent ?: getenv("TMPDIR") ?: "/tmp";
	if (realpath(parent, real) && snprintf(path, PATH_MAX, "%s/xpmu-XXXXXX", real) < PATH_MAX &&
	    mkdtemp(path))
		return 0;
	path[0] = 0;
	return xpmu_fail(-EIO, "cannot create a temporary folder in %s: %m", parent);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
	(void)status, (void)type, (void)place;
	remove(path);
	return 0;
}

void frames_remove_folder(const char *path)
{
	nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

static char **vector_of(const char *argz, size_t size)
{
	char **vector = calloc(argz_count(argz, size) + 1, sizeof(*vector));

	if (vector)
		argz_extract(argz, size, vector);
	return vector;
}

char **frames_command_environment(const struct frames_command *command)
{
	return command->is_broken ? NULL :
				    vector_of(command->environment, command->environment_size);
}

static int spawn(struct frames_tool *tool, char **argv, char **envp)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t none;
	int error;

	sigemptyset(&none);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, tool->log_fd, STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, tool->log_fd, STDERR_FILENO);
	posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
	error = posix_spawnp(&tool->pid, argv[0], &actions, &attributes, argv, envp);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	return error ? xpmu_fail(-error, "cannot run %s: %s", argv[0], strerror(error)) : 0;
}

int frames_tool_start(struct frames_tool *tool, const struct frames_command *command)
{
	char **argv = vector_of(command->arguments, command->arguments_size);
	char **envp = frames_command_environment(command);
	int error;

	tool->log_fd = memfd_create("log", MFD_CLOEXEC);
	if (tool->log_fd < 0)
		error = xpmu_fail(-EMFILE, "cannot keep a tool's output: %m");
	else
		error = argv && argv[0] && envp ? spawn(tool, argv, envp) : xpmu_no_memory();
	if (error) {
		close(tool->log_fd);
		tool->pid = 0;
	}
	free(argv);
	free(envp);
	return error;
}

/* The last lines that fit, as one. */
static const char *read_tail(int fd, char tail[LOG_TAIL])
{
	off_t start = MAX(lseek(fd, 0, SEEK_END) - (LOG_TAIL - 1), 0);
	ssize_t size = pread(fd, tail, LOG_TAIL - 1, start);
	char *first;

	for (size = MAX(size, 0); size && tail[size - 1] == '\n';)
		size--;
	tail[size] = 0;
	first = start ? strchr(tail, '\n') : NULL;
	first = first ? first + 1 : tail;
	for (char *c = first; *c; c++) {
		if ((unsigned char)*c < ' ')
			*c = ' ';
	}
	return first;
}

bool frames_tool_wait(const struct frames_tool *tool, __u64 patience_ns)
{
	for (__u64 end_ns = xpmu_clock_ns() + patience_ns;; usleep(NAP_US)) {
		siginfo_t info = {};

		if (waitid(P_PID, tool->pid, &info, WEXITED | WNOHANG | WNOWAIT) || info.si_pid)
			return true;
		if (xpmu_clock_ns() >= end_ns)
			return false;
	}
}

bool frames_tool_finish(struct frames_tool *tool, bool kill_it, char words[XPMU_TEXT_SIZE])
{
	char buffer[LOG_TAIL];
	const char *tail;
	int status = 0;

	if (kill_it)
		kill(-tool->pid, SIGKILL);
	while (waitpid(tool->pid, &status, 0) < 0 && errno == EINTR)
		;
	tail = read_tail(tool->log_fd, buffer);
	if (WIFSIGNALED(status))
		xpmu_set_reason(words, "died (%s)%s%s", strsignal(WTERMSIG(status)),
				*tail ? ": " : "", tail);
	else
		xpmu_set_reason(words, "ended with status %d%s%s", WEXITSTATUS(status),
				*tail ? ": " : "", tail);
	close(tool->log_fd);
	tool->pid = 0;
	return !status;
}

bool frames_tool_complete(struct frames_tool *tool, char words[XPMU_TEXT_SIZE])
{
	while (!frames_tool_wait(tool, FRAMES_TICK_MS * XPMU_NS_PER_MS) && !frames_is_interrupted())
		;
	return frames_tool_finish(tool, frames_is_interrupted(), words);
}

int frames_command_run(const struct frames_command *command)
{
	char words[XPMU_TEXT_SIZE];
	struct frames_tool tool;
	int error = frames_tool_start(&tool, command);

	if (error)
		return error;
	if (frames_tool_complete(&tool, words))
		return 0;
	if (frames_is_interrupted())
		return xpmu_fail(-EINTR, "it was interrupted");
	return xpmu_fail(-EIO, "%s %s", command->arguments, words);
}

int frames_find_file(const char *name, char path[PATH_MAX])
{
	char program[PATH_MAX];

	if (!realpath("/proc/self/exe", program))
		return xpmu_fail(-ENOENT, "cannot tell where this program is: %m");
	for (int i = 0; i < 2 && strrchr(program, '/'); i++)
		*strrchr(program, '/') = 0;
	if (snprintf(path, PATH_MAX, "%s/lib/xpmu/%s", program, name) >= PATH_MAX ||
	    access(path, R_OK))
		return xpmu_fail(-ENOENT, "%s is missing; build or install xpmu again", path);
	return 0;
}

int frames_need_tool(const char *name, const char *package)
{
	char path[PATH_MAX];

	for (const char *folder = getenv("PATH") ?: "/bin:/usr/bin"; *folder;) {
		int length = (int)strcspn(folder, ":");

		snprintf(path, sizeof(path), "%.*s/%s", length, folder, name);
		if (!access(path, X_OK))
			return 0;
		folder += length + !!folder[length];
	}
	return xpmu_fail(-ENOENT, "%s is not on the PATH; install the package %s", name, package);
}
