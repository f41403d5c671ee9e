// SPDX-License-Identifier: GPL-2.0-or-later
/* usage: stepped SCENE. Each scene checks its own results, and the program then prints "ok". */
#include <err.h>
#include <errno.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

/* A column is longer than the modelled cache. */
#define ROWS 640
#define COLUMNS 16

#ifdef __clang__
#define KEPT __attribute__((noinline))
#else
#define KEPT __attribute__((noipa))
#endif
#define expect(condition) ((condition) ? (void)0 : errx(EXIT_FAILURE, "wrong: %s", #condition))

long known(long rounds);
void touch(char *buffer);
void touch_wide(char *buffer);
void increment(long *counter);
long flags(void);

static int matrix[ROWS][COLUMNS] __attribute__((aligned(64)));
static char buffer[1 << 20] __attribute__((aligned(64)));
static __thread long own_value;
static atomic_long progress;
static atomic_int nr_signals, has_finished;
static sigjmp_buf way_out;

static KEPT long by_rows(void)
{
	long sum = 0;

	for (int row = 0; row < ROWS; row++)
		for (int column = 0; column < COLUMNS; column++)
			sum += matrix[row][column];
	return sum;
}

static KEPT long by_columns(void)
{
	long sum = 0;

	for (int column = 0; column < COLUMNS; column++)
		for (int row = 0; row < ROWS; row++)
			sum += matrix[row][column];
	return sum;
}

static void scene_matrix(void)
{
	matrix[7][3] = getpid();
	expect(by_rows() == getpid() && by_columns() == getpid());
}

/* Its addresses do not compress, so its trace is large. */
static KEPT void scatter(void)
{
	unsigned int state = 1;

	for (int i = 0; i < 1000000; i++) {
		state = state * 1664525 + 1013904223;
		((volatile char *)buffer)[state >> 12] = 1;
	}
}

static void scene_scatter(void)
{
	scatter();
}

static void scene_known(void)
{
	expect(known(100) == 300 && known(5) == 15);
}

static void scene_touch(void)
{
	printf("%p\n", buffer);
	touch(buffer);
}

static void scene_wide(void)
{
	printf("%p\n", buffer);
	touch_wide(buffer);
}

static KEPT long read_own(void)
{
	return own_value;
}

static void scene_own(void)
{
	printf("%p\n", &own_value);
	own_value = getpid();
	expect(read_own() == getpid());
}

static void scene_special(void)
{
#ifdef __aarch64__
	long counter = 0;

	increment(&counter);
	expect(counter == 1);
#else
	expect(!(flags() & 0x100));
#endif
}

static KEPT int use_libraries(void)
{
	int status = -1;
	pid_t child = fork();

	if (!child)
		_exit((int)known(2));
	waitpid(child, &status, 0);
	return WEXITSTATUS(status) + (int)strtol("36", NULL, 10);
}

static void scene_libraries(void)
{
	expect(use_libraries() == 42);
}

static void count_signal(int signal)
{
	(void)signal;
	nr_signals++;
}

static void scene_timer(void)
{
	signal(SIGALRM, count_signal);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 2000 }, { 0, 2000 } }, NULL);
	expect(known(2000) == 6000);
}

/* Every signal is blocked, but for one while it waits. */
static KEPT void wait_for_signals(int epoll)
{
	struct epoll_event event;
	sigset_t mask;

	sigprocmask(SIG_SETMASK, NULL, &mask);
	expect(sigismember(&mask, SIGTRAP));
	sigdelset(&mask, SIGUSR1);
	raise(SIGUSR1);
	expect(sigsuspend(&mask) < 0 && nr_signals == 1);
	raise(SIGUSR1);
	expect(epoll_pwait(epoll, &event, 1, -1, &mask) < 0 && errno == EINTR && nr_signals == 2);
}

static void scene_blocked(void)
{
	sigset_t mask;

	signal(SIGTRAP, count_signal);
	signal(SIGUSR1, count_signal);
	sigfillset(&mask);
	sigprocmask(SIG_SETMASK, &mask, NULL);
	wait_for_signals(epoll_create1(0));
	sigprocmask(SIG_SETMASK, NULL, &mask);
	expect(sigismember(&mask, SIGTRAP) && signal(SIGTRAP, SIG_DFL) == count_signal);
}

static char *guarded;

static void unguard(int signal)
{
	(void)signal;
	mprotect(guarded, 1, PROT_READ | PROT_WRITE);
}

static void jump_out(int signal)
{
	(void)signal;
	siglongjmp(way_out, 1);
}

static KEPT void fault(void)
{
	*guarded = 7;
	raise(SIGTRAP);
	raise(SIGWINCH);
}

static void run_fault(void (*handler)(int signal))
{
	guarded = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	signal(SIGSEGV, handler);
	signal(SIGTRAP, count_signal);
	if (!sigsetjmp(way_out, 1))
		fault();
}

static void scene_fault(void)
{
	run_fault(unguard);
	expect(*guarded == 7 && nr_signals == 1);
}

static void scene_escape(void)
{
	run_fault(jump_out);
	expect(!nr_signals);
}

static void scene_crash(void)
{
	run_fault(SIG_DFL);
}

static void scene_longjmp(void)
{
	if (!sigsetjmp(way_out, 0))
		((void (*volatile)(int)){ jump_out })(0);
}

/* It ends once another thread has run, and that waits for it to start. */
static KEPT void meet(void)
{
	progress = 1;
	while (progress != 2)
		;
}

static void *answer(void *unused)
{
	while (!progress)
		usleep(1000);
	progress = 2;
	return unused;
}

static void *call_meet(void *unused)
{
	meet();
	return unused;
}

static void scene_threads(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, call_meet, NULL);
	answer(NULL);
	pthread_join(thread, NULL);
}

static void finish(int signal)
{
	(void)signal;
	has_finished = true;
}

static KEPT void spin(void)
{
	expect(write(STDOUT_FILENO, "spinning\n", 9) == 9);
	for (; !has_finished; progress++) {
#ifdef __x86_64__
		char *to = buffer;
		size_t count = sizeof(buffer);

		/* It is not stepped, but run to a breakpoint. */
		asm volatile("rep stosb" : "+D"(to), "+c"(count) : "a"(0) : "memory");
#endif
	}
}

static KEPT void trap(void)
{
	raise(SIGTRAP);
}

static void scene_trap(void)
{
	trap();
}

static void scene_ignored(void)
{
	signal(SIGTRAP, SIG_IGN);
	expect(known(1) == 3 && signal(SIGTRAP, SIG_DFL) == SIG_IGN);
}

/* These two go on until SIGUSR1. */
static void scene_spin(void)
{
	signal(SIGUSR1, finish);
	printf("%d\n", getpid());
	fflush(stdout);
	spin();
}

static void scene_serve(void)
{
	signal(SIGUSR1, finish);
	puts("serving");
	fflush(stdout);
	while (!has_finished) {
		expect(known(100) == 300);
		usleep(5000);
	}
}

int main(int argc, char **argv)
{
#define SCENE(name)                 \
	{                           \
#name, scene_##name \
	}
	static const struct {
		const char *name;
		void (*run)(void);
	} scenes[] = { SCENE(matrix),  SCENE(known),   SCENE(touch),	 SCENE(wide),
		       SCENE(own),     SCENE(special), SCENE(libraries), SCENE(timer),
		       SCENE(blocked), SCENE(fault),   SCENE(escape),	 SCENE(crash),
		       SCENE(longjmp), SCENE(threads), SCENE(spin),	 SCENE(serve),
		       SCENE(trap),    SCENE(ignored), SCENE(scatter) };

	for (size_t i = 0; argc == 2 && i < sizeof(scenes) / sizeof(*scenes); i++) {
		if (strcmp(argv[1], scenes[i].name) != 0)
			continue;
		scenes[i].run();
		puts("ok");
		return EXIT_SUCCESS;
	}
	errx(2, "usage: stepped SCENE");
}
