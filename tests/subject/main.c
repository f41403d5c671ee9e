// SPDX-License-Identifier: GPL-2.0-or-later
/* usage: subject SCENE [ARGUMENT...]. A scene that finds itself disturbed exits with 99. */
#include <dlfcn.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stddef.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>

#include "subject.h"

static char self[] = "/proc/thread-self/exe";

FUNCTION long leaf(long value)
{
	asm volatile("" : "+r"(value));
	return 3 * value + 1;
}

FUNCTION void work(long count)
{
	long sum = 0;

	for (long i = 0; i < count; i++)
		sum += leaf(i);
	require(sum == 3 * count * (count - 1) / 2 + count);
}

void await_child(pid_t child)
{
	int status;

	require(child > 0 && waitpid(child, &status, __WALL) == child && !status);
}

static void count(char **args)
{
	work(strtol(args[0], NULL, 10));
	if (args[1])
		exit(strtol(args[1], NULL, 10));
}

static void crash(char **args)
{
	work(500);
	raise(strtol(args[0], NULL, 10));
}

static int work_in_clone(void *argument)
{
	(void)argument;
	work(50);
	return 0;
}

/* The parent calls leaf() 6 times, and its children 10, 20, 30, 40 and 50 times. */
FUNCTION void children(char **args)
{
	static char stack[1 << 16] __attribute__((aligned(16)));
	pid_t child;

	(void)args;
	work(1);
	child = fork();
	if (!child) {
		work(10);
		_exit(0);
	}
	await_child(child);
	work(1);
	child = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork): it is the test
	if (!child) {
		execl(self, self, "count", "20", NULL);
		_exit(1);
	}
	await_child(child);
	work(1);
	require(!posix_spawn(&child, self, NULL, NULL, (char *[]){ self, "count", "30", NULL },
			     NULL));
	await_child(child);
	work(1);
	child = syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
	if (!child) {
		work(40);
		_exit(0);
	}
	await_child(child);
	work(1);
	await_child(clone(work_in_clone, stack + sizeof(stack), CLONE_VM | SIGCHLD, NULL));
	work(1);
}

/* Runs the first 100 times, the second 200 times and so on, and prints where each was. */
static void plugins(char **paths)
{
	for (int i = 0; paths[i]; i++) {
		void *plugin = dlopen(paths[i], RTLD_NOW);
		int (*run)(int count);

		require(plugin);
		run = dlsym(plugin, "plugin_run");
		require(run(100 * (i + 1)) == 100 * (i + 1) + 2);
		printf("%p\n", run);
		dlclose(plugin);
	}
}

static void *exec_from_thread(void *argument)
{
	prctl(PR_SET_NAME, "second");
	work(7);
	execl(self, self, "count", "8", "5", NULL);
	return argument;
}

static void thread_exec(char **args)
{
	pthread_t thread;

	require(!pthread_create(&thread, NULL, exec_from_thread, NULL));
	if (args[0])
		pthread_exit(NULL);
	pthread_join(thread, NULL);
}

/* Forbids memfd_create(), or else a call that nobody makes, on pain of death, and runs a scene. */
static void sandbox(char **args);

static void ids(char **args)
{
	printf("%d %s %s\n", geteuid(), args[0], getenv("WORD"));
}

/* The timeout must pass, though ignored signals come faster. */
static void ignore(char **args)
{
	struct itimerval often = { { 0, 5000 }, { 0, 5000 } };
	struct epoll_event event;

	(void)args;
	signal(SIGALRM, SIG_IGN);
	require(!setitimer(ITIMER_REAL, &often, NULL));
	require(epoll_wait(epoll_create1(0), &event, 1, 100) == 0);
}

static volatile pid_t forked = -1;

static void fork_in_handler(int signal)
{
	(void)signal;
	forked = fork();
}

/* Most of these signals interrupt a probe, to which the child then returns. */
static void handler_forks(char **args)
{
	(void)args;
	signal(SIGALRM, fork_in_handler);
	for (int i = 0; i < 50; i++) {
		forked = -1;
		require(!setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = 200 },
				   NULL));
		while (forked < 0)
			work(10);
		work(10);
		if (!forked)
			_exit(0);
		await_child(forked);
	}
}

static void on_suspend(int signal)
{
	require(write(STDOUT_FILENO, "tidied\n", strlen("tidied\n")) > 0);
	raise(signal);
}

/* As an editor does, it tidies up before it stops. */
static void suspend(char **args)
{
	struct sigaction action = { .sa_handler = on_suspend, .sa_flags = SA_RESETHAND };

	require(!sigaction(SIGTSTP, &action, NULL));
	busy(args);
}

static void descriptors(char **args)
{
	(void)args;
	work(1000);
	printf("%d\n", dup(0));
}

static const struct {
	const char *name;
	void (*run)(char **args);
} scenes[] = {
	{ "busy", busy },
	{ "children", children },
	{ "count", count },
	{ "crash", crash },
	{ "descriptors", descriptors },
	{ "handler-forks", handler_forks },
	{ "suspend", suspend },
	{ "ids", ids },
	{ "ignore", ignore },
	{ "plugins", plugins },
	{ "sandbox", sandbox },
	{ "thread-exec", thread_exec },
};

static void run_scene(char **args)
{
	size_t i = 0;

	while (i < COUNT(scenes) && strcmp(scenes[i].name, args[0] ?: "") != 0)
		i++;
	require(i < COUNT(scenes));
	scenes[i].run(args + 1);
}

static void sandbox(char **args)
{
	struct sock_filter filter[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K,
			 strcmp(args[0], "memfd") ? SYS_reboot : SYS_memfd_create, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog program = { COUNT(filter), filter };

	require(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	require(!prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program));
	run_scene(args + 1);
}

int main(int argc, char **argv)
{
	(void)argc;
	run_scene(argv + 1);
	return 0;
}
