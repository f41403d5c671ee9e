// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * usage: bench_ring COUNT
 *
 * For a guest with one CPU whose clock advances 1 ns per instruction. A fixed loop at the lowest
 * priority keeps that CPU from idling, so whatever makes the loop take longer is instructions spent
 * on sampling, in any process or interrupt. Each sampler writes its samples to a file.
 */
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench.h"

#define OUTPUT "/tmp/samples"
#define OUTPUT_BYTES (128 << 20)
#define LOOP_ROUNDS 400000000L
#define RING_SAMPLES 1024

static size_t count;

static volatile struct {
	__u64 samples;
	__u64 lost;
} * progress;

static double time_loop(void)
{
	__u64 start_ns = xpmu_clock_ns();

	for (long i = 0; i < LOOP_ROUNDS; i++)
		__asm__ volatile("");
	return (double)(xpmu_clock_ns() - start_ns);
}

/* To grow a file in memory, Linux can keep interrupts off for longer than a period. */
static int open_output(void)
{
	int output = open(OUTPUT, O_WRONLY | O_CREAT, 0600);

	if (fallocate(output, FALLOC_FL_KEEP_SIZE, 0, OUTPUT_BYTES))
		err(EXIT_FAILURE, OUTPUT);
	return output;
}

static void run_ring(int output, __u64 period_ns)
{
	struct xpmu_session *session =
		bench_session(NULL, count,
			      (struct xpmu_session_options){ .period_ns = period_ns,
							     .ring_samples = RING_SAMPLES,
							     .wakeup_samples = 10 * XPMU_NS_PER_MS /
									       period_ns });
	size_t size = xpmu_session_sample_size(session);
	struct pollfd ready = { .fd = xpmu_session_fd(session), .events = POLLIN };
	void *samples = malloc(size * RING_SAMPLES);

	while (poll(&ready, 1, -1) == 1) {
		int drained = bench_check(xpmu_session_drain(session, samples, RING_SAMPLES));

		if (write(output, samples, drained * size) < 0)
			break;
		progress->samples += drained;
		progress->lost = xpmu_session_lost(session);
	}
	err(EXIT_FAILURE, "sampling");
}

static void run_perf(bool simulated)
{
	char *events;
	size_t size;
	FILE *list = open_memstream(&events, &size);

	for (size_t i = 0; i < count; i++)
		fprintf(list, simulated ? ",xpmu_sim_0/c%zu/" : ",page-faults", i);
	fclose(list);
	execlp("perf", "perf", "stat", "-a", "-I", "1", "-x,", "-o", OUTPUT, "-e", events + 1,
	       NULL);
	err(EXIT_FAILURE, "perf");
}

static off_t output_size(void)
{
	struct stat status;

	return stat(OUTPUT, &status) ? 0 : status.st_size;
}

static double count_lines(off_t from, off_t to)
{
	FILE *file = fopen(OUTPUT, "re");
	double lines = 0;

	if (!file || fseek(file, from, SEEK_SET))
		err(EXIT_FAILURE, OUTPUT);
	while (from++ < to)
		lines += getc_unlocked(file) == '\n';
	fclose(file);
	return lines;
}

/* With no period, the sampler is perf. Returns instructions for each sample. */
static double measure(const char *name, __u64 period_ns, bool simulated, double alone_ns)
{
	double loop_ns, samples;
	off_t from, to;
	pid_t child;

	unlink(OUTPUT);
	progress->samples = 0;
	progress->lost = 0;
	child = fork();
	if (!child) {
		sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){});
		if (period_ns)
			run_ring(open_output(), period_ns);
		run_perf(simulated);
	}
	/* No sleeping: the clock of an idle guest follows the host's, and jumps. */
	while (output_size() < 100000) {
		if (waitpid(child, NULL, WNOHANG))
			errx(EXIT_FAILURE, "%s did not start", name);
	}

	from = output_size();
	samples = -(double)progress->samples;
	loop_ns = time_loop();
	samples += (double)progress->samples;
	to = output_size();
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
	if (!period_ns)
		samples = count_lines(from, to) / (double)count;

	printf("  %-34s %14.0f %10.0f", name, (loop_ns - alone_ns) / samples,
	       samples * 1e9 / loop_ns);
	printf(period_ns ? " %6llu\n" : "\n", progress->lost);
	fflush(stdout);
	return (loop_ns - alone_ns) / samples;
}

int main(int argc, char **argv)
{
	double alone_ns, kernel_events, same_events, ring;

	count = argc == 2 ? strtoul(argv[1], NULL, 10) : 0;
	if (!count)
		errx(EXIT_FAILURE, "usage: bench_ring COUNT");
	progress = mmap(NULL, sizeof(*progress), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
			-1, 0);
	if (progress == MAP_FAILED || sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){}))
		err(EXIT_FAILURE, "setting up");

	printf("%2zu counters %39s %10s %6s\n", count, "instructions a sample", "samples/s",
	       "lost");
	fflush(stdout);
	alone_ns = time_loop();
	kernel_events = measure("perf stat -I 1, kernel events", 0, false, alone_ns);
	same_events = measure("perf stat -I 1, the same counters", 0, true, alone_ns);
	ring = measure("xpmu ring at 1 kHz", XPMU_NS_PER_MS, true, alone_ns);
	measure("xpmu ring at 20 kHz", XPMU_NS_PER_S / 20000, true, alone_ns);
	printf("  cheaper perf / ring at 1 kHz: %.1f\n",
	       (kernel_events < same_events ? kernel_events : same_events) / ring);
	return 0;
}
