// SPDX-License-Identifier: GPL-2.0-or-later
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/counting.h"

int counting_try(struct counting *counting, enum route route, const char *names, pid_t pid,
		 unsigned int flags)
{
	struct xpmu_perf_request requests[COUNTING_MAX];
	char reason[XPMU_TEXT_SIZE], *rest = strdupa(names), *name;
	struct xpmu_cpu_counter counter;
	struct xpmu_request raw[COUNTING_MAX];

	*counting = (struct counting){};
	while ((name = strsep(&rest, " "))) {
		bool grouped = name[0] == '+';

		ck_assert_uint_lt(counting->count, COUNTING_MAX);
		ck_assert_msg(!xpmu_cpu_resolve(name + grouped, &counter, reason), "%s", reason);
		if (route == ROUTE_IOCTL)
			raw[counting->count] = raw_request("cpu", counter.spec.name);
		requests[counting->count++] = (struct xpmu_perf_request){ counter.event, grouped };
	}
	if (route == ROUTE_IOCTL)
		return raw_try_open(&counting->session, raw, counting->count,
				    (struct xpmu_open){ .flags = flags | XPMU_OPEN_DETAILS,
							.pid = pid });
	return xpmu_perf_open(&counting->set, requests, counting->count, pid, flags, reason);
}

static void read_session(struct counting *counting)
{
	raw_read(&counting->session);
	for (unsigned int i = 0; i < counting->count; i++) {
		counting->values[i] = raw_value(&counting->session, i);
		counting->statuses[i] = raw_status(&counting->session, i);
		counting->details[i] = raw_detail(&counting->session, i);
	}
}

__u64 counting_read(struct counting *counting)
{
	if (!counting->set)
		read_session(counting);
	else if (xpmu_perf_read(counting->set, counting->values, counting->statuses,
				counting->details))
		ck_abort_msg("cannot read the counters");
	return counting->values[0];
}

void counting_close(struct counting *counting)
{
	if (counting->set)
		xpmu_perf_close(counting->set);
	else
		raw_close(&counting->session);
}

void take_faults(void)
{
	size_t page = getpagesize();
	char *memory = mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		abort();
	for (unsigned int i = 0; i < FAULTS; i++) {
		memory[0] = 1;
		madvise(memory, page, MADV_DONTNEED);
	}
	munmap(memory, page);
}

struct worker worker_start(void (*prepare)(void), void (*work)(void))
{
	struct worker worker;
	int sockets[2];
	char byte = 0;

	ck_assert_int_eq(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets), 0);
	worker = (struct worker){ fork(), sockets[0] };
	if (!worker.pid) {
		close(sockets[0]);
		if (prepare)
			prepare();
		while (write(sockets[1], &byte, 1) == 1 && read(sockets[1], &byte, 1) == 1)
			work();
		_exit(0);
	}
	ck_assert_int_gt(worker.pid, 0);
	close(sockets[1]);
	ck_assert_int_eq(read(worker.socket, &byte, 1), 1);
	return worker;
}

void worker_run(const struct worker *worker)
{
	char byte = 0;

	ck_assert_int_eq(write(worker->socket, &byte, 1), 1);
	ck_assert_int_ge(read(worker->socket, &byte, 1), 0);
}

void worker_stop(const struct worker *worker)
{
	shutdown(worker->socket, SHUT_RDWR);
	close(worker->socket);
	ck_assert_int_eq(waitpid(worker->pid, NULL, 0), worker->pid);
}

void run_on_cpu(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	ck_assert_int_eq(sched_setaffinity(0, sizeof(set), &set), 0);
}

void set_cpu_online(int cpu, bool online)
{
	char path[64];

	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%d/online", cpu);
	write_text(path, online ? "1" : "0");
}
