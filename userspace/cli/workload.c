// SPDX-License-Identifier: GPL-2.0-or-later
#include <poll.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "driver/model/env.h"
#include "options.h"
#include "workload.h"

#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127
#define EXIT_SIGNALLED 128
#define EXEC_POLL_MS 20
/* For a launcher that does pass SIGTERM on, since a game may take a second one for a forced quit. */
#define GRACE_NS XPMU_NS_PER_S

/* What this program was started with, and a command is to be started with too. */
static struct {
	sigset_t mask;
	struct sigaction on_child;
	struct sigaction on_file_size;
	struct rlimit files;
} original;

static int signal_fd = -1;
static bool command_died_of_interrupt;

static void take_over_process(void)
{
	const struct sigaction by_default = { .sa_handler = SIG_DFL };
	const struct sigaction ignored = { .sa_handler = SIG_IGN };
	struct sigaction on_hangup;
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGQUIT);
	sigaddset(&signals, SIGTERM);
	/* Under nohup it stays ignored. */
	sigaction(SIGHUP, NULL, &on_hangup);
	if (on_hangup.sa_handler != SIG_IGN)
		sigaddset(&signals, SIGHUP);
	/* Ignoring SIGCHLD would throw the command's status away. */
	sigaction(SIGCHLD, &by_default, &original.on_child);
	/* A limit on the size of files then acts as a full disk. */
	sigaction(SIGXFSZ, &ignored, &original.on_file_size);
	sigprocmask(SIG_BLOCK, &signals, &original.mask);
	signal_fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
	if (signal_fd < 0)
		err(EXIT_FAILURE, "cannot watch for signals");

	/* A CPU counter takes a descriptor for each thread or CPU. */
	getrlimit(RLIMIT_NOFILE, &original.files);
	setrlimit(RLIMIT_NOFILE,
		  &(struct rlimit){ original.files.rlim_max, original.files.rlim_max });
}

/* Bound when this program starts. Each child would otherwise search all its libraries for it. */
static int (*const volatile execute)(const char *file, char *const *argv) = execvp;

static int status_of_failed_exec(int error)
{
	return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

static void run_child(char **argv, int fd)
{
	char word;
	int error;

	if (read(fd, &word, 1) != 1)
		_exit(EXIT_FAILURE);
	setrlimit(RLIMIT_NOFILE, &original.files);
	sigaction(SIGCHLD, &original.on_child, NULL);
	sigaction(SIGXFSZ, &original.on_file_size, NULL);
	sigprocmask(SIG_SETMASK, &original.mask, NULL);
	execute(argv[0], argv);
	error = errno;
	send(fd, &error, sizeof(error), MSG_NOSIGNAL);
	_exit(status_of_failed_exec(error));
}

static int open_process(const struct cli_workload *workload)
{
	pid_t pid = workload->pid;
	int fd = syscall(SYS_pidfd_open, pid, 0);

	/* Nothing would end the run. Which of the two errors a thread gives depends on the kernel. */
	if (fd < 0 && !cli_workload_has_command(workload) && (errno == EINVAL || errno == ENOENT))
		cli_usage_error("%d is a thread; --pid takes the Tgid in /proc/%d/status", pid,
				pid);
	return fd;
}

void cli_workload_prepare(struct cli_workload *workload)
{
	int fds[2];

	if (workload->pid && workload->all_tasks)
		cli_usage_error("give only one of --all and --pid");
	if (signal_fd < 0)
		take_over_process();
	workload->pid_fd = workload->pid ? open_process(workload) : -1;
	workload->wait_status = 0;
	workload->timed_out = false;
	workload->is_past_grace = false;
	if (!cli_workload_has_command(workload))
		return;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, fds))
		err(EXIT_FAILURE, "cannot prepare to run %s", workload->argv[0]);
	workload->child = fork();
	if (workload->child < 0)
		err(EXIT_FAILURE, "cannot fork to run %s", workload->argv[0]);
	if (!workload->child) {
		close(fds[0]);
		run_child(workload->argv, fds[1]);
	}
	close(fds[1]);
	workload->child_fd = fds[0];
}

void cli_workload_target(const struct cli_workload *workload, struct xpmu_session_options *options)
{
	options->pid = workload->all_tasks ? 0 : workload->pid ?: workload->child;
	options->flags |= options->pid ? XPMU_SESSION_INHERIT : XPMU_SESSION_ALL_TASKS;
	if (options->pid && !workload->pid)
		options->flags |= XPMU_SESSION_ON_EXEC;
}

/* Returns a CLD_* code, or 0. A tracer is told of stops too, which must not be used up. */
static int peek_at_command(const struct cli_workload *workload, int options)
{
	siginfo_t info = { 0 };

	waitid(P_PID, workload->child, &info, WEXITED | WNOWAIT | options);
	return info.si_code;
}

static void check_exec(struct cli_workload *workload)
{
	int error;

	workload->failed_to_run = read(workload->child_fd, &error, sizeof(error)) == sizeof(error);
	if (workload->failed_to_run)
		warnx("cannot run %s: %s", workload->argv[0], strerror(error));
	if (workload->failed_to_run && !workload->has_results) {
		if (peek_at_command(workload, 0) != CLD_TRAPPED)
			waitpid(workload->child, NULL, 0);
		exit(status_of_failed_exec(error));
	}
	close(workload->child_fd);
	workload->child_fd = -1;
}

void cli_workload_start(struct cli_workload *workload)
{
	struct pollfd answer = { workload->child_fd, POLLIN, 0 };

	workload->start_ns = xpmu_clock_ns();
	if (!workload->child)
		return;
	send(workload->child_fd, "", 1, MSG_NOSIGNAL);
	/* A traced command that gets a signal before its exec waits for us. */
	while (poll(&answer, 1, EXEC_POLL_MS) <= 0) {
		if (peek_at_command(workload, WNOHANG) == CLD_TRAPPED)
			return;
	}
	check_exec(workload);
}

static bool reap_command(struct cli_workload *workload)
{
	int code = peek_at_command(workload, WNOHANG);

	if (!code || code == CLD_TRAPPED)
		return false;
	if (workload->child_fd >= 0)
		check_exec(workload);
	return waitpid(workload->child, &workload->wait_status, 0) > 0;
}

/* Returns whether the run has ended. */
static bool take_signals(struct cli_workload *workload, bool *had_sigchld)
{
	struct signalfd_siginfo info;

	while (read(signal_fd, &info, sizeof(info)) == sizeof(info)) {
		/* A key on the terminal has signalled the command as well. */
		bool from_key = info.ssi_code == SI_KERNEL && info.ssi_signo != SIGHUP;

		if (info.ssi_signo == SIGCHLD) {
			*had_sigchld = true;
			continue;
		}
		workload->interrupted = true;
		if (workload->child && (!from_key || getpgid(workload->child) != getpgrp()))
			kill(workload->child, info.ssi_signo);
	}
	return workload->child ? reap_command(workload) : workload->interrupted;
}

static __u64 end_of_grace_ns(const struct cli_workload *workload)
{
	return workload->start_ns + workload->duration_ns + GRACE_NS;
}

/* Returns when there is more to do, or XPMU_U64_MAX. */
static __u64 enforce_duration(struct cli_workload *workload, __u64 now_ns)
{
	__u64 end_ns = workload->start_ns + workload->duration_ns;

	if (!workload->duration_ns)
		return XPMU_U64_MAX;
	if (now_ns < end_ns)
		return end_ns;
	if (!workload->timed_out && workload->child) {
		cli_descendants_find(&workload->descendants, workload->child);
		kill(workload->child, SIGTERM);
	}
	workload->timed_out = true;
	if (now_ns < end_of_grace_ns(workload))
		return end_of_grace_ns(workload);
	if (!workload->is_past_grace && workload->child)
		cli_descendants_find(&workload->descendants, workload->child);
	workload->is_past_grace = true;
	cli_descendants_end(&workload->descendants, 0);
	return XPMU_U64_MAX;
}

enum cli_event cli_workload_wait(struct cli_workload *workload, int fd, __u64 deadline_ns)
{
	struct pollfd fds[] = {
		{ signal_fd, POLLIN, 0 },
		{ cli_workload_has_command(workload) ? -1 : workload->pid_fd, POLLIN, 0 },
		{ fd, POLLIN, 0 },
	};

	for (bool has_slept = false;;) {
		__u64 now_ns = xpmu_clock_ns();
		__u64 wake_ns =
			MIN(enforce_duration(workload, now_ns), deadline_ns ?: XPMU_U64_MAX);
		__u64 left_ns = wake_ns > now_ns ? wake_ns - now_ns : 0;
		struct timespec left = { left_ns / XPMU_NS_PER_S, left_ns % XPMU_NS_PER_S };
		bool had_sigchld = false;
		int nr_ready;

		if (workload->timed_out && !workload->child)
			return CLI_ENDED;
		if (has_slept && !left_ns)
			return CLI_DEADLINE;
		nr_ready =
			ppoll(fds, XPMU_COUNT(fds), wake_ns == XPMU_U64_MAX ? NULL : &left, NULL);
		has_slept = !nr_ready;
		if (nr_ready < 0) {
			if (errno == EINTR)
				continue;
			err(EXIT_FAILURE, "cannot wait");
		}
		if ((fds[0].revents && take_signals(workload, &had_sigchld)) || fds[1].revents)
			return CLI_ENDED;
		if (fds[2].revents || (had_sigchld && fd >= 0))
			return CLI_READABLE;
		if (!left_ns)
			return CLI_DEADLINE;
	}
}

enum cli_extent cli_workload_extent(const struct cli_workload *workload)
{
	struct pollfd process = { workload->pid_fd, POLLIN, 0 };

	if (workload->interrupted || workload->failed_to_run || poll(&process, 1, 0) > 0)
		return CLI_CUT_SHORT;
	return WIFSIGNALED(workload->wait_status) && !workload->timed_out ? CLI_CRASHED : CLI_WHOLE;
}

bool cli_workload_was_stopped(const struct cli_workload *workload)
{
	return cli_workload_has_command(workload) &&
	       (workload->timed_out || cli_workload_extent(workload) != CLI_WHOLE);
}

int cli_workload_finish(struct cli_workload *workload)
{
	int status = workload->wait_status;

	cli_descendants_end(&workload->descendants, end_of_grace_ns(workload));
	if (workload->pid_fd >= 0)
		close(workload->pid_fd);
	workload->child = 0;
	if (!WIFSIGNALED(status))
		return WEXITSTATUS(status);
	if (workload->timed_out && WTERMSIG(status) == SIGTERM)
		return EXIT_SUCCESS;
	command_died_of_interrupt = workload->interrupted && WTERMSIG(status) == SIGINT;
	if (!workload->interrupted && WTERMSIG(status) != SIGPIPE)
		warnx("%s: %s", workload->argv[0], strsignal(WTERMSIG(status)));
	return EXIT_SIGNALLED + WTERMSIG(status);
}

void cli_workload_pass_on_interrupt(void)
{
	sigset_t signals;

	if (!command_died_of_interrupt)
		return;
	signal(SIGINT, SIG_DFL);
	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigprocmask(SIG_UNBLOCK, &signals, NULL);
	raise(SIGINT);
}
