// SPDX-License-Identifier: GPL-2.0-or-later
/* bracketed SCENE COUNT [ARGUMENT]: marks and calls whose numbers are known. */
#include <dlfcn.h>
#include <err.h>
#include <errno.h>
#include <glob.h>
#include <math.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <xpmu.h>

#include "userspace/lib/marks.h"

#define KEPT __attribute__((noinline, noclone, no_icf, noipa))
#define MS 1000000LL
#define NR_ROUNDS 20
#define MAX_SESSION_FD 63
#define MAX_FLOOR_TURNS 1000
#define NR_THREADS 4
#define TOUCHED_PAGES 50

static long count;
static const char *argument;
static volatile long sink;

static long long now_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static void spin(long long length_ns)
{
	long long end_ns = now_ns(CLOCK_THREAD_CPUTIME_ID) + length_ns;

	while (now_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns)
		;
}

static KEPT void step(void)
{
	sink++;
}

static void marked_step(const char *name)
{
	errno = EDOM;
	xpmu_mark_begin(name);
	step();
	xpmu_mark_end();
	if (errno != EDOM)
		errx(EXIT_FAILURE, "a mark changed errno");
}

static void steps(void)
{
	for (long i = 0; i < count; i++)
		marked_step(argument ?: "step");
}

/* Frame n has n modulo 4 draws, and frame 7 is slow. */
static void frames(void)
{
	xpmu_mark_frame(NULL);
	for (long frame = 0; frame < count; frame++) {
		xpmu_mark_begin("update");
		spin(frame == 7 ? 150 * MS : MS / 2);
		for (long i = 0; i < frame % 4; i++)
			marked_step("draw");
		xpmu_mark_end();
		xpmu_mark_frame(NULL);
	}
}

/* Bracket n adds n to the simulated counters whose "add" files ARGUMENT globs. */
static KEPT int add(const glob_t *files, long amount)
{
	for (size_t i = 0; i < files->gl_pathc; i++) {
		int fd = open(files->gl_pathv[i], O_WRONLY | O_CLOEXEC);

		if (dprintf(fd, "%ld", amount) < 0)
			err(EXIT_FAILURE, "cannot write %s", files->gl_pathv[i]);
		close(fd);
	}
	return 0;
}

static void adds(void)
{
	glob_t files = {};

	glob(argument, 0, NULL, &files);
	for (long i = 0; i < count; i++) {
		xpmu_mark_begin("adding");
		add(&files, i);
		xpmu_mark_end();
		add(&files, 1000);
	}
	globfree(&files);
}

static KEPT void count_down(long turns)
{
	while (turns--)
		asm volatile("");
}

/* Bracket n takes n million turns of a loop. */
static void loops(void)
{
	for (long i = 0; i < count; i++) {
		xpmu_mark_begin("loop");
		count_down(i * 1000000);
		xpmu_mark_end();
	}
}

static void *run_worker(void *unused __attribute__((unused)))
{
	pthread_setname_np(pthread_self(), "worker");
	steps();
	return NULL;
}

static void threads(void)
{
	pthread_t workers[NR_THREADS];

	for (int i = 0; i < NR_THREADS; i++)
		pthread_create(&workers[i], NULL, run_worker, NULL);
	for (int i = 0; i < NR_THREADS; i++)
		pthread_join(workers[i], NULL);
}

/* COUNT steps before the fork, in the child, after its exec, and after it has ended. */
static void family(void)
{
	char number[24];

	steps();
	xpmu_mark_begin("parent");
	if (!fork()) {
		steps();
		xpmu_mark_end();
		snprintf(number, sizeof(number), "%ld", count);
		execl("/proc/self/exe", "bracketed", "steps", number, NULL);
		_exit(EXIT_FAILURE);
	}
	wait(NULL);
	xpmu_mark_end();
	steps();
}

static void *run_bystander(void *unused __attribute__((unused)))
{
	for (;;)
		sink++;
	return NULL;
}

/* 20 ms of work, 3 sleeps of 20 ms, and some page faults. */
static KEPT int work_and_sleep(char *pages)
{
	spin(20 * MS);
	for (int i = 0; i < 3; i++)
		nanosleep(&(struct timespec){ .tv_nsec = 20 * MS }, NULL);
	for (size_t i = 0; i < TOUCHED_PAGES; i++)
		pages[i * getpagesize()] = 1;
	return 1;
}

static void sleeps(void)
{
	pthread_t bystander;

	pthread_create(&bystander, NULL, run_bystander, NULL);
	for (long i = 0; i < count; i++) {
		char *pages = mmap(NULL, (size_t)TOUCHED_PAGES * getpagesize(),
				   PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		xpmu_mark_begin("sleeper");
		work_and_sleep(pages);
		xpmu_mark_end();
	}
}

static void move_to(int cpu)
{
	cpu_set_t cpus = {};

	CPU_SET(cpu, &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus))
		err(EXIT_FAILURE, "cannot move to CPU %d", cpu);
}

static KEPT void commute(long trips)
{
	while (trips--) {
		move_to(1);
		move_to(0);
	}
	sink++;
}

/* Call n migrates 2n times. */
static void moves(void)
{
	move_to(0);
	for (long i = 0; i < count; i++)
		commute(i);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static KEPT void recurse(long depth)
{
	xpmu_mark_begin("level");
	if (depth > 1)
		recurse(depth - 1);
	xpmu_mark_end();
	sink++;
}

static void deep(void)
{
	recurse(count);
}

/* As a modal dialogue's event loop is within the main one. */
static void nested(void)
{
	xpmu_mark_begin("level");
	for (long i = 0; i < count; i++) {
		xpmu_mark_frame(NULL);
		recurse(3);
	}
	xpmu_mark_frame(NULL);
	xpmu_mark_end();
}

static KEPT void tail_call(void)
{
	sink++;
	step();
}

static void (*volatile indirect)(void) = step;

static KEPT void indirect_tail_call(void)
{
	sink++;
	indirect();
}

static KEPT void only_jump(void)
{
	step();
}

static KEPT long jump_table(long number)
{
	switch (number % 6) {
	case 0:
		return sink + 3;
	case 1:
		return sink * 5;
	case 2:
		return sink ^ 7;
	case 3:
		return sink - 11;
	case 4:
		return sink << 2;
	default:
		return sink / 3;
	}
}

static jmp_buf landing;

static KEPT void leap(void)
{
	longjmp(landing, 1);
}

static KEPT void catcher(void)
{
	if (!setjmp(landing))
		leap();
	sink++;
}

/* With an ARGUMENT, it gives the recorder time between rounds. */
static void shapes(void)
{
	for (long i = 0; i < count; i++) {
		if (argument)
			usleep(50000);
		tail_call();
		indirect_tail_call();
		only_jump();
		sink = jump_table(i);
		catcher();
	}
}

static void plugin(void)
{
	void *library = dlopen(argument, RTLD_NOW);
	int (*plugin_step)(int number) = library ? dlsym(library, "plugin_step") : NULL;

	if (!plugin_step)
		errx(EXIT_FAILURE, "%s", dlerror());
	for (int i = 0; i < count; i++)
		if (plugin_step(i) != (i % 3 ? i + 1 : -1))
			errx(EXIT_FAILURE, "step %d gave the wrong result", i);
}

static KEPT void crash(void)
{
	steps();
	xpmu_mark_begin("doomed");
	raise(SIGKILL);
	sink++;
}

static KEPT bool take_order(char *line, int size)
{
	return fgets(line, size, stdin);
}

static void *run_idler(void *has_marked)
{
	marked_step("idler");
	sem_post(has_marked);
	pause();
	return NULL;
}

/* A thread that marks once, and never again. */
static void start_idler(void)
{
	static sem_t has_marked;
	pthread_t idler;

	sem_init(&has_marked, 0, 0);
	pthread_create(&idler, NULL, run_idler, &has_marked);
	sem_wait(&has_marked);
}

/* Takes an order from each line of input, and then says whether marks are on. */
static void serve(void)
{
	char line[64];

	while (take_order(line, sizeof(line))) {
		if (line[0] == 'p') {
			plugin();
		} else if (line[0] == 'i') {
			start_idler();
		} else {
			for (long i = 0; i < count; i++)
				marked_step("step");
		}
		puts(*xpmu_marks_switch ? "on" : "off");
		fflush(stdout);
	}
}

static void names(void)
{
	char name[32];

	for (long i = 0; i < count; i++) {
		snprintf(name, sizeof(name), "name %ld", i);
		marked_step(name);
	}
}

static void series(void)
{
	char name[32];

	for (long i = 0; i < 2 * count; i++) {
		snprintf(name, sizeof(name), "series %ld", i % count);
		xpmu_mark_frame(name);
	}
}

/* COUNT threads, or with an ARGUMENT processes, that have all marked once before any ends. */
static void crowd(void)
{
	sem_t *has_marked = mmap(NULL, sizeof(*has_marked), PROT_READ | PROT_WRITE,
				 MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pthread_attr_t small;
	pthread_t idler;

	sem_init(has_marked, true, 0);
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 1 << 17);
	for (long i = 0; i < count; i++) {
		pid_t child = argument ? fork() : 1;

		if (!child) {
			prctl(PR_SET_PDEATHSIG, SIGKILL);
			run_idler(has_marked);
		}
		if (child < 0 ||
		    (!argument && pthread_create(&idler, &small, run_idler, has_marked)))
			errx(EXIT_FAILURE, "cannot start task %ld", i);
		sem_wait(has_marked);
	}
}

/* As a daemon does. The numbers go to another file, which must get nothing. */
static void closes(void)
{
	steps();
	closefrom(STDERR_FILENO + 1);
	for (int i = 0; i < 4; i++)
		open(argument, O_WRONLY | O_CREAT | O_APPEND, 0600);
	argument = "after";
	for (int i = 0; i < 30; i++) {
		usleep(50000);
		steps();
	}
}

static struct xpmu_marks_lane *find_lane(void)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	char line[512];

	while (fgets(line, sizeof(line), maps)) {
		if (strstr(line, "xpmu-marks-lane")) {
			fclose(maps);
			/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
			return (void *)strtoul(line, NULL, 16);
		}
	}
	errx(EXIT_FAILURE, "no lane is mapped");
}

/* A wild pointer. */
static void scribble(void)
{
	struct xpmu_marks_lane *lane;

	marked_step("step");
	lane = find_lane();
	srandom(count);
	for (size_t i = offsetof(struct xpmu_marks_lane, open) / sizeof(int); i < 100000; i++)
		((int *)lane)[i] = random() % 3 ? (int)random() : 0;
	lane->depth = -1;
	lane->head = 1000;
}

/* It then leaves the recorder time to keep up. */
static void time_round(void (*run)(void), long turns, double *best_ns)
{
	long long start_ns = now_ns(CLOCK_MONOTONIC), length_ns;

	for (long i = 0; i < turns; i++)
		run();
	length_ns = now_ns(CLOCK_MONOTONIC) - start_ns;
	*best_ns = MIN(*best_ns, (double)length_ns / (double)count);
	usleep(MIN(length_ns / 1000, 20000) + 5000);
}

static int session_fd;
static unsigned long session_request;

static bool ask_session(void)
{
	__u64 room[2 * XPMU_MARKS_MAX_VALUES];

	return !ioctl(session_fd, session_request,
		      &(struct xpmu_read){ .sample = (unsigned long)room, .size = sizeof(room) });
}

static bool find_session(void)
{
	session_request = XPMU_IOC_READ;
	for (session_fd = STDERR_FILENO + 1; session_fd <= MAX_SESSION_FD; session_fd++) {
		if (ask_session())
			return true;
	}
	return false;
}

static void ask_twice(void)
{
	ask_session();
	ask_session();
}

/* If the marks read the module, there follow the times of two bare reads and two empty ioctls. */
static void time_marks(void)
{
	double marks_ns = INFINITY, reads_ns = INFINITY, empty_ns = INFINITY;

	for (int round = 0; round < NR_ROUNDS; round++) {
		time_round(steps, 1, &marks_ns);
		if (count > MAX_FLOOR_TURNS || !find_session())
			continue;
		time_round(ask_twice, count, &reads_ns);
		session_request = _IO(XPMU_IOC_TYPE, 0);
		time_round(ask_twice, count, &empty_ns);
	}
	printf(isinf(reads_ns) ? "%.1f\n" : "%.1f %.1f %.1f\n", marks_ns, reads_ns, empty_ns);
}

#define FUNCTION(name, code)                                                                     \
	asm(".pushsection .text; .globl " #name "; .type " #name ", %function; " #name ": " code \
	    "; .size " #name ", . - " #name "; .popsection")

/* Debian's bpftrace probes only where a symbol starts, so it gets twins whose returns have one. */
#define TWIN(name)                                                                               \
	FUNCTION(name, "nop; .globl " #name "_return; .type " #name "_return, %function; " #name \
		       "_return: ret; .size " #name "_return, . - " #name "_return")

FUNCTION(timed, "nop; ret");
TWIN(bare);
TWIN(twin);

void timed(void);
void bare(void);
void twin(void);

/* They take turns, so that a machine whose speed wanders treats them alike. */
static void time_calls(void)
{
	double bare_ns = INFINITY, twin_ns = INFINITY, timed_ns = INFINITY;

	for (int round = 0; round < NR_ROUNDS; round++) {
		time_round(bare, count, &bare_ns);
		time_round(twin, count, &twin_ns);
		time_round(timed, count, &timed_ns);
	}
	printf("%.1f %.1f %.1f\n", bare_ns, twin_ns, timed_ns);
}

int main(int argc, char **argv)
{
#define SCENE(name)         \
	{                   \
#name, name \
	}
	static const struct {
		const char *name;
		void (*run)(void);
	} scenes[] = {
		SCENE(steps),  SCENE(frames),	  SCENE(threads),    SCENE(family), SCENE(sleeps),
		SCENE(deep),   SCENE(shapes),	  SCENE(plugin),     SCENE(crash),  SCENE(serve),
		SCENE(names),  SCENE(closes),	  SCENE(scribble),   SCENE(adds),   SCENE(loops),
		SCENE(moves),  SCENE(time_marks), SCENE(time_calls), SCENE(series), SCENE(crowd),
		SCENE(nested),
	};

	for (size_t i = 0; argc > 2 && i < sizeof(scenes) / sizeof(*scenes); i++) {
		if (strcmp(argv[1], scenes[i].name) != 0)
			continue;
		count = strtol(argv[2], NULL, 10);
		argument = argv[3];
		scenes[i].run();
		return EXIT_SUCCESS;
	}
	errx(2, "usage: bracketed SCENE COUNT [ARGUMENT]");
}
