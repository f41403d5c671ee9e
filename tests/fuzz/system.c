// SPDX-License-Identifier: GPL-2.0-or-later
/* What the kernel and its drivers say. */
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fuzz.h"
#include "userspace/daemon/uevent.h"
#include "userspace/hooks/maps.h"
#include "userspace/lib/providers/amdgpu_metrics.h"
#include "userspace/lib/providers/fdinfo_text.h"
#include "userspace/lib/providers/perf_sysfs.h"

void fuzz_fdinfo(const __u8 *data, size_t size)
{
	struct xpmu_fdinfo_names engines = {}, regions = {};
	char *text = text_of(data, size);
	struct xpmu_fdinfo info;

	xpmu_fdinfo_parse(text, &engines, &regions, &info);
	for (int key = 0; key < FDINFO_NR_KEYS; key++)
		assert(!(info.present[key] >> (key < FDINFO_RESIDENT ? engines : regions).count));
	free(text);
}

void fuzz_gpu_metrics(const __u8 *data, size_t size)
{
	struct xpmu_amd_metrics metrics;
	int error = xpmu_amd_decode(data, size, &metrics);

	assert(!error || error == -EBADMSG || error == -EPROTO);
}

void fuzz_pmu_sysfs(const __u8 *data, size_t size)
{
	static const char *const files[] = { "type",	     "cpumask",	 "format/a",
					     "format/b",     "events/e", "events/e.scale",
					     "events/e.unit" };
	struct input input = { data, size };
	struct xpmu_perf_event event;
	struct xpmu_pmu_unit unit;

	mkdir("format", 0700);
	mkdir("events", 0700);
	for (size_t i = 0; i < XPMU_COUNT(files); i++) {
		struct input part = take_part(&input);

		write_file(files[i], part.data, part.size);
	}
	xpmu_pmu_event(".", "e", &event);
	if (!xpmu_pmu_event_unit(".", "e", &unit))
		assert(unit.factor >= 1 && strlen(unit.unit) < sizeof(unit.unit));
}

void fuzz_uevent(const __u8 *data, size_t size)
{
	int ends[2];

	assert(!socketpair(AF_UNIX, SOCK_DGRAM, 0, ends));
	assert(send(ends[0], data, size, 0) >= 0);
	uevent_take(ends[1]);
	close(ends[0]);
	close(ends[1]);
}

/* No target has a process to look at, so /proc/PID is the current folder. */
int __wrap_proc_open(pid_t tid __attribute__((unused)), int flags, const char *name, ...)
{
	return open(name, flags | O_CLOEXEC);
}

void fuzz_maps(const __u8 *data, size_t size)
{
	struct maps maps = {};

	write_file("maps", data, size);
	if (succeeds(maps_read(1, &maps))) {
		for (size_t i = 0; i < maps.count; i++) {
			assert(!strchr(maps.items[i].path, '\n'));
			maps_find(&maps, maps.items[i].start);
		}
		maps_find_room(&maps, 0, 1ULL << 47, 1 << 20);
	}
	maps_free(&maps);
}
