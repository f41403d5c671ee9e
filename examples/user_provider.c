// SPDX-License-Identifier: LGPL-2.1-or-later
/* A whole user provider. Its "driver interface" is the size of the file $XPMU_EXAMPLE_FILE. */
#include <stdlib.h>
#include <sys/stat.h>

#include "userspace/lib/provider.h"

static const struct xpmu_counter_desc counters[] = {
	{ .name = "written", .description = "Bytes added to the file", .unit = "bytes" },
};

static int example_read(void *path, struct xpmu_batch *batch)
{
	struct stat file;

	if (stat(path, &file)) {
		snprintf(batch->reason, XPMU_TEXT_SIZE, "cannot look at the file: %m");
		return -EIO;
	}
	batch->readings[0].raw = file.st_size;
	return 0;
}

static void example_discover(struct xpmu_discovery *discovery)
{
	static const struct xpmu_source_ops ops = { .read = example_read };
	struct xpmu_user_device device = {
		.source = {
			.id = { .driver = "file", .gpu = "none" },
			.ops = &ops,
			.counters = counters,
			.nr_counters = XPMU_COUNT(counters),
			.refresh_ns = 100 * XPMU_NS_PER_MS,
		},
		.priv = getenv("XPMU_EXAMPLE_FILE"),
	};

	if (device.priv)
		xpmu_discovery_add(discovery, &device);
}

const struct xpmu_provider example_provider = { .name = "example", .discover = example_discover };
