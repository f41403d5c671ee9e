// SPDX-License-Identifier: GPL-2.0-or-later
/* usage: bench_steps COUNT COMMAND...: steps its first instructions, and looks at none of them. */
#include <err.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	pid_t child;
	int status;

	if (argc < 3)
		errx(2, "usage: bench_steps COUNT COMMAND...");
	child = fork();
	if (!child) {
		ptrace(PTRACE_TRACEME, 0, 0, 0);
		execvp(argv[2], argv + 2);
		err(EXIT_FAILURE, "cannot run %s", argv[2]);
	}
	for (long left = strtol(argv[1], NULL, 10); left >= 0; left--) {
		if (waitpid(child, &status, 0) < 0 || !WIFSTOPPED(status))
			errx(EXIT_FAILURE, "%s ended with %ld steps to go", argv[2], left);
		ptrace(left ? PTRACE_SINGLESTEP : PTRACE_CONT, child, 0, 0);
	}
	return waitpid(child, &status, 0) < 0 || status;
}
