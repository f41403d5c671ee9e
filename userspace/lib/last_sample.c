// SPDX-License-Identifier: LGPL-2.1-or-later
#include <stdlib.h>
#include <sys/param.h>

#include "error.h"
#include "last_sample.h"
#include "session.h"

/* A healthy source answers well within this, and all values then cover the same span. */
#define LATE_NS (100 * XPMU_NS_PER_MS)

static bool sleeps(const struct xpmu_slot *slot)
{
	return slot->counter->device->info.refresh_ns;
}

static bool any_sleeps(const struct xpmu_session *session)
{
	for (size_t i = 0; i < session->nr_slots; i++) {
		if (sleeps(&session->slots[i]))
			return true;
	}
	return false;
}

static void take_late_values(const struct xpmu_session *session, struct xpmu_sample *sample,
			     const struct xpmu_sample *late)
{
	const struct xpmu_layout *layout = &session->layout;

	for (size_t i = 0; i < session->nr_slots; i++) {
		struct xpmu_detail *detail = xpmu_detail_of(layout, sample, i);

		if (!sleeps(&session->slots[i]))
			continue;
		sample->values[i] = late->values[i];
		xpmu_statuses(layout, sample)[i] =
			MAX(xpmu_statuses(layout, late)[i], XPMU_STATUS_ESTIMATED);
		if (detail) {
			*detail = *xpmu_detail_of(layout, late, i);
			detail->estimates++;
		}
	}
}

int xpmu_session_read_last(struct xpmu_session *session, struct xpmu_sample *sample)
{
	struct xpmu_sample *fresh;
	int result = xpmu_session_read(session, sample, 0);

	if (result || !any_sleeps(session))
		return result;
	fresh = malloc(session->layout.sample_size);
	if (!fresh)
		return xpmu_no_memory();
	result = xpmu_session_read(session, fresh, XPMU_READ_FRESH) ?:
			 fresh->time_ns - sample->time_ns > LATE_NS;
	if (result > 0)
		take_late_values(session, sample, fresh);
	else if (!result)
		memcpy(sample, fresh, session->layout.sample_size);
	free(fresh);
	return result;
}
