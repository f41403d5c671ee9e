// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * usage: bench_reads COUNT TURNS
 *
 * Times a read of COUNT counters through each interface and each peer. They take turns, and the
 * fastest turn counts, since whatever else the host does can only add time. Only the reader whose
 * turn it is is open, so none slows another. Without a simulated GPU, it times only CPU counters.
 */
#include <fcntl.h>
#include <linux/perf_event.h>
#include <math.h>
#include <papi.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "bench.h"
#include "userspace/lib/sysfs.h"

#define SIM_PMU "/sys/bus/event_source/devices/xpmu_sim_0"
#define MAX_COUNTERS 64
#define TURN_NS (3 * XPMU_NS_PER_MS)
#define PAGE_PERIOD_NS XPMU_NS_PER_MS

/* The kernel's cheapest events to read: each is a number in memory. */
static const struct {
	const char *papi;
	size_t config;
} kernel_events[] = {
	{ "PAGE-FAULTS", PERF_COUNT_SW_PAGE_FAULTS },
	{ "CONTEXT-SWITCHES", PERF_COUNT_SW_CONTEXT_SWITCHES },
	{ "CPU-MIGRATIONS", PERF_COUNT_SW_CPU_MIGRATIONS },
	{ "MINOR-FAULTS", PERF_COUNT_SW_PAGE_FAULTS_MIN },
	{ "MAJOR-FAULTS", PERF_COUNT_SW_PAGE_FAULTS_MAJ },
};

static const char *const cpu_counters[] = {
	"page-faults", "context-switches", "cpu-migrations", "minor-faults", "major-faults",
};

static size_t count;
static int fds[MAX_COUNTERS], event_set = PAPI_NULL;
static struct xpmu_session *session;
static __u64 buffer[8 * MAX_COUNTERS];
static struct xpmu_sample *const sample = (struct xpmu_sample *)buffer;

static void open_events(bool simulated, bool grouped)
{
	struct perf_event_attr attr = { .size = sizeof(attr) };
	long long type = PERF_TYPE_SOFTWARE;

	if (simulated && xpmu_sysfs_read_number(SIM_PMU, "type", &type))
		errx(EXIT_FAILURE, "cannot read " SIM_PMU);
	attr.read_format = grouped ?
				   PERF_FORMAT_GROUP :
				   PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	attr.type = type;
	for (size_t i = 0; i < count; i++) {
		attr.config = simulated ? i : kernel_events[i % XPMU_COUNT(kernel_events)].config;
		fds[i] = (int)syscall(SYS_perf_event_open, &attr, 0, -1, grouped && i ? fds[0] : -1,
				      0);
		if (fds[i] < 0)
			err(EXIT_FAILURE, "perf_event_open");
	}
}

static void open_kernel_group(void)
{
	open_events(false, true);
}

static void open_xpmu_group(void)
{
	open_events(true, true);
}

static void open_kernel_events(void)
{
	open_events(false, false);
}

static void read_each(long times)
{
	for (size_t i = 0; i < times * count; i++) {
		if (read(fds[i % count], buffer, sizeof(buffer)) < 0)
			err(EXIT_FAILURE, "read");
	}
}

static void read_group(long times)
{
	while (times--) {
		if (read(fds[0], buffer, sizeof(buffer)) < 0)
			err(EXIT_FAILURE, "read");
	}
}

static void close_fds(void)
{
	for (size_t i = 0; i < count; i++)
		close(fds[i]);
}

static void check_papi(int result, const char *what)
{
	if (result < 0)
		errx(EXIT_FAILURE, "%s: %s", what, PAPI_strerror(result));
}

/* On a CPU that is newer than PAPI, it has not even the kernel's own events. */
static bool start_papi(void)
{
	check_papi(PAPI_library_init(PAPI_VER_CURRENT), "PAPI_library_init");
	return PAPI_query_named_event("perf::PAGE-FAULTS") == PAPI_OK;
}

/* PAPI takes no event twice, so modifiers that do not affect a read tell them apart. */
static void open_papi(void)
{
	check_papi(PAPI_create_eventset(&event_set), "PAPI_create_eventset");
	for (size_t i = 0; i < count; i++) {
		size_t variant = i / XPMU_COUNT(kernel_events);
		char name[PAPI_MAX_STR_LEN];

		snprintf(name, sizeof(name), "perf::%s%s:k=%d:mg=%d:mh=%d",
			 kernel_events[i % XPMU_COUNT(kernel_events)].papi,
			 variant & 8 ? ":u" : ":u=1", !(variant & 4), !(variant & 2),
			 !(variant & 1));
		check_papi(PAPI_add_named_event(event_set, name), name);
	}
	check_papi(PAPI_start(event_set), "PAPI_start");
}

static void read_papi(long times)
{
	while (times--)
		check_papi(PAPI_read(event_set, (long long *)buffer), "PAPI_read");
}

static void close_papi(void)
{
	PAPI_stop(event_set, (long long *)buffer);
	PAPI_cleanup_eventset(event_set);
	PAPI_destroy_eventset(&event_set);
}

static void open_values(void)
{
	session = bench_session(NULL, count,
				(struct xpmu_session_options){ .flags = XPMU_SESSION_VALUES_ONLY });
}

static void open_details(void)
{
	session = bench_session(NULL, count, (struct xpmu_session_options){});
}

static void open_page(void)
{
	session = bench_session(NULL, count,
				(struct xpmu_session_options){ .flags = XPMU_SESSION_VALUES_ONLY,
							       .period_ns = PAGE_PERIOD_NS });
}

static void open_cpu(void)
{
	session = bench_session(cpu_counters, count,
				(struct xpmu_session_options){ .flags = XPMU_SESSION_VALUES_ONLY |
									XPMU_SESSION_THREAD });
}

static void open_timed_cpu(void)
{
	session = bench_session(cpu_counters, count,
				(struct xpmu_session_options){ .flags = XPMU_SESSION_VALUES_ONLY |
									XPMU_SESSION_THREAD,
							       .period_ns = PAGE_PERIOD_NS });
}

static void read_session(long times)
{
	while (times--)
		bench_check(xpmu_session_read(session, sample, 0));
}

static void read_page(long times)
{
	while (times--)
		xpmu_session_latest(session, sample);
}

static void close_session(void)
{
	xpmu_session_close(session);
}

/* A read that is fast because its values are dead would prove nothing. */
static void close_advanced_session(void)
{
	if (sample->values[count - 1] < 2 || xpmu_sample_status(session, sample, count - 1))
		errx(EXIT_FAILURE, "the values did not advance");
	close_session();
}

static void open_sysfs(void)
{
	for (size_t i = 0; i < count; i++) {
		char path[64];

		snprintf(path, sizeof(path), "/sys/class/xpmu/sim_0/counters/c%zu/value", i);
		fds[i] = open(path, O_RDONLY);
	}
}

static void read_sysfs(long times)
{
	for (size_t i = 0; i < times * count; i++) {
		if (pread(fds[i % count], buffer, sizeof(buffer), 0) < 0)
			err(EXIT_FAILURE, "sysfs");
	}
}

static void open_device(void)
{
	for (size_t i = 0; i < count; i++)
		fds[i] = open("/dev/xpmu", O_RDONLY);
}

static void call_nothing(long times)
{
	while (times--) {
		if (!ioctl(fds[0], _IO(XPMU_IOC_TYPE, 0)) || errno != ENOTTY)
			err(EXIT_FAILURE, "the unknown ioctl");
	}
}

/* The peers come first. */
enum {
	PERF,
	PAPI
};

static const struct reader {
	const char *name;
	void (*open)(void);
	void (*read)(long times);
	void (*close)(void);
} with_module[] = {
	{ "perf group read() of kernel events", open_kernel_group, read_group, close_fds },
	{ "PAPI_read of kernel events", open_papi, read_papi, close_papi },
	{ "floor: an ioctl that does nothing", open_device, call_nothing, close_fds },
	{ "xpmu ioctl", open_values, read_session, close_advanced_session },
	{ "xpmu ioctl, with details", open_details, read_session, close_advanced_session },
	{ "xpmu mapped page", open_page, read_page, close_advanced_session },
	{ "xpmu perf group read()", open_xpmu_group, read_group, close_fds },
	{ "xpmu sysfs", open_sysfs, read_sysfs, close_fds },
	{ "xpmu CPU counters, the same events", open_cpu, read_session, close_session },
	{ "perf read() of each of those events", open_kernel_events, read_each, close_fds },
};

static const struct reader without_module[] = {
	{ "perf group read() of kernel events", open_kernel_group, read_group, close_fds },
	{ "PAPI_read of kernel events", open_papi, read_papi, close_papi },
	{ "libxpmu, the same events", open_cpu, read_session, close_session },
	{ "libxpmu, its timer's latest sample", open_timed_cpu, read_page, close_session },
};

static double time_turn(const struct reader *reader)
{
	__u64 elapsed_ns = 0;
	long times;

	reader->open();
	/* The shorter runs warm up the emulator. */
	for (times = 1; elapsed_ns < TURN_NS;) {
		__u64 start_ns = xpmu_clock_ns();

		times *= elapsed_ns < TURN_NS / 8 ? 4 : 2;
		reader->read(times);
		elapsed_ns = xpmu_clock_ns() - start_ns;
	}
	reader->close();
	return (double)elapsed_ns / (double)times;
}

static void report_page_age(void)
{
	__u64 end_ns = xpmu_clock_ns() + XPMU_NS_PER_S / 2, sum_ns = 0, reads = 0;

	open_page();
	for (; xpmu_clock_ns() < end_ns; reads++) {
		read_page(1);
		sum_ns += xpmu_sample_age_ns(sample);
	}
	close_advanced_session();
	printf("  the page is refreshed every %.1f ms; its values were %.2f ms old on average\n",
	       PAGE_PERIOD_NS / 1e6, (double)sum_ns / (double)reads / 1e6);
}

int main(int argc, char **argv)
{
	long turns = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
	bool has_module = !access(SIM_PMU, F_OK);
	const struct reader *readers = has_module ? with_module : without_module;
	size_t nr_readers = has_module ? XPMU_COUNT(with_module) : XPMU_COUNT(without_module);
	bool has_papi = start_papi();
	double best_ns[XPMU_COUNT(with_module)];

	count = argc == 3 ? strtoul(argv[1], NULL, 10) : 0;
	if (count < 1 || count > MAX_COUNTERS || turns < 1)
		errx(EXIT_FAILURE, "usage: bench_reads COUNT TURNS");
	/* A session takes no counter twice, and there are only so many such events. */
	if (count > XPMU_COUNT(cpu_counters))
		nr_readers -= 2;
	for (long turn = 0; turn < turns; turn++) {
		for (size_t i = 0; i < nr_readers; i++) {
			double turn_ns = i != PAPI || has_papi ? time_turn(&readers[i]) : INFINITY;

			best_ns[i] = turn ? MIN(best_ns[i], turn_ns) : turn_ns;
		}
	}

	printf("%2zu counters %38s %22s\n", count, "us a read", "faster peer / this");
	for (size_t i = 0; i < nr_readers; i++) {
		if (isinf(best_ns[i]))
			printf("  %-38s not measured: PAPI lacks them here\n", readers[i].name);
		else
			printf("  %-38s %9.3f %22.2f\n", readers[i].name, best_ns[i] / 1e3,
			       MIN(best_ns[PERF], best_ns[PAPI]) / best_ns[i]);
	}
	if (has_module)
		report_page_age();
	return 0;
}
