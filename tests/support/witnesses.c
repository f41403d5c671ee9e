// SPDX-License-Identifier: GPL-2.0-or-later
#include <unistd.h>

#include "driver/model/names.h"
#include "perf.h"
#include "test.h"
#include "witnesses.h"

#define PERIOD_NS (20 * XPMU_NS_PER_MS)
#define PATIENCE_NS (30 * XPMU_NS_PER_S)

struct witnesses witnesses_open(const char *device, const char *counter)
{
	struct xpmu_request request = raw_request(device, counter);
	struct witnesses readers = { .session = raw_open_one(device, counter) };

	readers.timed = raw_open(&request, 1, (struct xpmu_open){ .period_ns = PERIOD_NS });
	readers.perf_fd = perf_open(perf_attr(device, counter), -1, 0, -1);
	return readers;
}

void witnesses_close(struct witnesses *readers)
{
	raw_close(&readers->session);
	raw_close(&readers->timed);
	close(readers->perf_fd);
}

static bool all_have(struct witnesses *readers, uint64_t total, int status)
{
	bool agree = true;
	uint64_t totals[NR_WITNESSES];

	raw_read(&readers->session);
	raw_read_page(&readers->timed);
	totals[WITNESS_SESSION] = raw_value(&readers->session, 0);
	totals[WITNESS_MAPPING] = raw_value(&readers->timed, 0);
	totals[WITNESS_PERF] = perf_count(readers->perf_fd);
	for (int i = 0; i < NR_WITNESSES; i++) {
		ck_assert_msg(totals[i] >= readers->totals[i], "reader %d fell from %ju to %ju", i,
			      readers->totals[i], totals[i]);
		readers->totals[i] = totals[i];
		agree &= totals[i] == total;
	}
	return agree && raw_status(&readers->session, 0) == status &&
	       raw_status(&readers->timed, 0) == status;
}

void witnesses_await(struct witnesses *readers, uint64_t total, int status)
{
	uint64_t deadline_ns = xpmu_clock_ns() + PATIENCE_NS;

	while (!all_have(readers, total, status)) {
		ck_assert_msg(xpmu_clock_ns() < deadline_ns,
			      "not %ju %s: session %ju %s, mapping %ju %s, perf %ju", total,
			      xpmu_status_names[status], readers->totals[WITNESS_SESSION],
			      xpmu_status_names[raw_status(&readers->session, 0)],
			      readers->totals[WITNESS_MAPPING],
			      xpmu_status_names[raw_status(&readers->timed, 0)],
			      readers->totals[WITNESS_PERF]);
		usleep(10000);
	}
}
