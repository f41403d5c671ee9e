// SPDX-License-Identifier: GPL-2.0-or-later
#include <fcntl.h>
#include <stdlib.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "choice.h"
#include "privilege.h"
#include "remote.h"
#include "userspace/lib/error.h"

static bool has_capabilities(pid_t tid)
{
	char set[32];

	return proc_field(tid, "status", "CapPrm", set, sizeof(set)) && strtoull(set, NULL, 16);
}

bool privilege_was_withheld(pid_t tid)
{
	struct statvfs mount;
	struct stat file;
	char path[32];
	bool is_withheld;

	snprintf(path, sizeof(path), "/proc/%d/exe", tid);
	if (stat(path, &file))
		return false;
	/* The last id on each line is the file system's, which exec makes the effective one. */
	is_withheld =
		(file.st_mode & S_ISUID && proc_status(tid, "Uid") != file.st_uid) ||
		(file.st_mode & S_ISGID && proc_status(tid, "Gid") != file.st_gid) ||
		(getxattr(path, "security.capability", NULL, 0) > 0 && !has_capabilities(tid));
	return is_withheld && proc_status(tid, "NoNewPrivs") <= 0 && !statvfs(path, &mount) &&
	       !(mount.f_flag & ST_NOSUID);
}

/* It has run no instruction yet, so its stack starts with argc, argv and envp. */
static int aim_at_exec(struct tracee *tracee, const struct maps *maps, int memory)
{
	struct system_call call = { SYS_execve, { 0 } };
	struct user_regs_struct regs;
	struct remote remote;
	char path[PATH_MAX];
	__u64 argc;
	int error = tracee_get_regs(tracee, &regs) ?:
			    memory_read(memory, REGS_SP(&regs), &argc, sizeof(argc));

	if (error)
		return error;
	call.args[0] = program_exec_path(tracee->tid, path);
	call.args[1] = REGS_SP(&regs) + sizeof(__u64);
	call.args[2] = call.args[1] + (argc + 1) * sizeof(__u64);
	if (!program_was_named(tracee->tid, path))
		return xpmu_fail(-ENOENT, "it was not started by its path");
	error = remote_begin(&remote, tracee, memory,
			     remote_find_site(maps, memory, REGS_PC(&regs)));
	return error ?: remote_end_with(&remote, &call);
}

int privilege_repeat_exec(struct tracee *tracee)
{
	int memory = proc_open(tracee->tid, O_RDWR, "mem"), error = 0;
	struct maps maps = { 0 };

	if (memory < 0)
		return xpmu_fail(memory, "cannot open its memory: %s", strerror(-memory));
	while (!error && tracee->stop != TRACEE_PAUSED) {
		tracee_resume(tracee, true);
		error = tracee_await(tracee);
	}
	error = error ?: maps_read(tracee->tid, &maps) ?: aim_at_exec(tracee, &maps, memory);
	maps_free(&maps);
	close(memory);
	return error;
}
