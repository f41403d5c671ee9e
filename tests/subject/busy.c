// SPDX-License-Identifier: GPL-2.0-or-later
/* Threads that keep checking that nothing disturbs them. */
#include <errno.h>
#include <fcntl.h>
#include <linux/io_uring.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <time.h>

#include "subject.h"

#define MAX_THREADS 16
#define NAP_NS 2000000
#define SPINS 100000

static atomic_bool is_over;
static atomic_long nr_received;
static pthread_t first_worker;
static int end_pipe[2];

FUNCTION long fibonacci(long n)
{
	long value = n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);

	asm volatile("" : "+r"(value));
	return value;
}

static void on_signal(int signal)
{
	(void)signal;
	work(2000);
	nr_received++;
}

static void mask(int how, int signal)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, signal);
	pthread_sigmask(how, &signals, NULL);
}

static void compute(void)
{
	require(fibonacci(15) == 610);
	work(100);
}

static void compute_on_alternate_stack(void)
{
	static char memory[1 << 17];

	sigaltstack(&(stack_t){ .ss_sp = memory, .ss_size = sizeof(memory) }, NULL);
	compute();
}

/* Real-time signals are queued, so each must arrive once. */
static void send_signal(void)
{
	static long nr_sent;

	require(!pthread_kill(first_worker, SIGRTMIN));
	nr_sent++;
	for (int i = 0; nr_received < nr_sent && !is_over; i++) {
		require(i < 200000);
		usleep(100);
	}
	require(nr_received <= nr_sent);
}

/* It holds values in every register that a system call uses. */
static void spin(void)
{
#ifdef __aarch64__
	register long a asm("x0") = 1, b asm("x1") = 2, c asm("x2") = 3, d asm("x3") = 4;
	register long e asm("x4") = 5, f asm("x5") = 6, g asm("x8") = 7, h asm("x7") = 8;
	register long i asm("x16") = 9;
#define SPIN "1: subs %0, %0, #1; b.ne 1b"
#else
	register long a asm("rax") = 1, b asm("rcx") = 2, c asm("rdx") = 3, d asm("rsi") = 4;
	register long e asm("rdi") = 5, f asm("r8") = 6, g asm("r9") = 7, h asm("r10") = 8;
	register long i asm("r11") = 9;
#define SPIN "1: dec %0; jnz 1b"
#endif
	long left = SPINS;

	asm volatile(SPIN
		     : "+r"(left), "+r"(a), "+r"(b), "+r"(c), "+r"(d), "+r"(e), "+r"(f), "+r"(g),
		       "+r"(h), "+r"(i)
		     :
		     : "cc");
	require(a == 1 && b == 2 && c == 3 && d == 4 && e == 5 && f == 6 && g == 7 && h == 8 &&
		i == 9);
}

static long now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000L + now.tv_nsec;
}

static void nap(void)
{
	long start_ns = now_ns();

	require(!nanosleep(&(struct timespec){ 0, NAP_NS }, NULL));
	require(now_ns() - start_ns >= NAP_NS);
	work(1);
}

static void poll_for_end(void)
{
	struct epoll_event event = { .events = EPOLLIN };
	int fd = epoll_create1(EPOLL_CLOEXEC);

	require(!epoll_ctl(fd, EPOLL_CTL_ADD, end_pipe[0], &event));
	require(epoll_wait(fd, &event, 1, -1) == 1 && is_over);
}

static void read_end(void)
{
	require(read(end_pipe[0], &(char){ 0 }, 1) == 0 && is_over);
}

/* A socket with a timeout gives EINTR for any wake-up. */
static void splice_in_vain(void)
{
	struct timeval timeout = { .tv_usec = 50000 };
	int pair[2];

	require(!socketpair(AF_UNIX, SOCK_STREAM, 0, pair));
	require(!setsockopt(pair[0], SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout)));
	require(splice(pair[0], NULL, end_pipe[1], NULL, 1, 0) < 0 && errno != EINTR);
	close(pair[0]);
	close(pair[1]);
}

static void *work_in_thread(void *argument)
{
	work(10);
	return argument;
}

static void breed(void)
{
	pthread_t thread;
	pid_t child;

	require(!pthread_create(&thread, NULL, work_in_thread, NULL));
	child = fork();
	if (!child) {
		work(10);
		_exit(0);
	}
	await_child(child);
	pthread_join(thread, NULL);
	nap();
}

/* The kernel gives the process a thread of its own. */
static void poll_ring(void)
{
	struct io_uring_params params = { .flags = IORING_SETUP_SQPOLL };

	syscall(SYS_io_uring_setup, 1, &params);
	read_end();
}

static const struct role {
	const char *name;
	void (*step)(void);
} known_roles[] = {
	{ "compute", compute },
	{ "altstack", compute_on_alternate_stack },
	{ "signal", send_signal },
	{ "spin", spin },
	{ "nap", nap },
	{ "epoll", poll_for_end },
	{ "read", read_end },
	{ "splice", splice_in_vain },
	{ "breed", breed },
	{ "ring", poll_ring },
};

FUNCTION void *main_loop(void *argument)
{
	const struct role *role = argument;

	prctl(PR_SET_NAME, role->name);
	while (!is_over)
		role->step();
	return NULL;
}

/* Signals go to the first thread. The main one waits in sigwaitinfo(), which is easily disturbed. */
void busy(char **roles)
{
	struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_ONSTACK };
	pthread_t threads[MAX_THREADS];
	bool may_see_eintr = getenv("MAY_SEE_EINTR");
	size_t count;
	sigset_t end;

	sigemptyset(&end);
	sigaddset(&end, SIGTERM);
	mask(SIG_BLOCK, SIGTERM);
	require(!pipe(end_pipe) && !sigaction(SIGRTMIN, &action, NULL));
	for (count = 0; roles[count]; count++) {
		const struct role *role = known_roles;

		while (strcmp(role->name, roles[count]) != 0)
			require(++role < known_roles + COUNT(known_roles));
		require(count < MAX_THREADS);
		require(!pthread_create(&threads[count], NULL, main_loop, (void *)role));
		first_worker = threads[0];
	}
	printf("%d\n", getpid());
	fflush(stdout);
	while (sigwaitinfo(&end, NULL) != SIGTERM)
		require(may_see_eintr);
	is_over = true;
	close(end_pipe[1]);
	while (count--)
		pthread_join(threads[count], NULL);
	puts("done");
}
