// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * usage: bench_provider FOLDER
 *
 * Times a read of sensors_0, wherever that runs, beside a read of its files, which are in FOLDER.
 */
#include <fcntl.h>
#include <math.h>
#include <unistd.h>

#include "bench.h"

#define TURNS 20
#define READS 50

static const char *const counters[] = { "sensors_0.temperature", "sensors_0.power",
					"sensors_0.graphics_clock", "sensors_0.fan" };
static const char *const files[] = { "temp1_input", "power1_input", "freq1_input", "fan1_input" };

static struct xpmu_session *session;
static struct xpmu_sample *sample;

static void read_files(void)
{
	char text[32];

	for (size_t i = 0; i < XPMU_COUNT(files); i++) {
		int fd = open(files[i], O_RDONLY);

		if (read(fd, text, sizeof(text)) <= 0)
			err(EXIT_FAILURE, "%s", files[i]);
		close(fd);
	}
}

static void read_last(void)
{
	bench_check(xpmu_session_read(session, sample, 0));
}

static void read_fresh(void)
{
	bench_check(xpmu_session_read(session, sample, XPMU_READ_FRESH));
}

static double best_us(void (*read_once)(void))
{
	double best = INFINITY;

	for (int turn = 0; turn < TURNS; turn++) {
		__u64 start_ns = xpmu_clock_ns();

		for (int i = 0; i < READS; i++)
			read_once();
		best = fmin(best, (double)(xpmu_clock_ns() - start_ns) / READS / XPMU_NS_PER_US);
	}
	return best;
}

int main(int argc, char **argv)
{
	double files_us, last_us, fresh_us;
	struct xpmu_device *device;

	if (argc != 2 || chdir(argv[1]))
		errx(EXIT_FAILURE, "usage: bench_provider FOLDER");
	session = bench_session(counters, XPMU_COUNT(counters), (struct xpmu_session_options){});
	sample = malloc(xpmu_session_sample_size(session));
	device = xpmu_counter_device(xpmu_session_counter(session, 0));

	files_us = best_us(read_files);
	last_us = best_us(read_last);
	fresh_us = best_us(read_fresh);
	if (!sample || xpmu_sample_status(session, sample, 0) || !sample->values[0])
		errx(EXIT_FAILURE, "the sensors gave no value");
	printf("%10.2f %10.2f %10.2f  %s\n", files_us, last_us, fresh_us,
	       xpmu_device_in_module(device) ? "through the daemon" : "in process");
	return 0;
}
