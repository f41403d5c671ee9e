// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>
#include <stdlib.h>

#include "driver/model/policy.h"
#include "results.h"
#include "settings.h"
#include "userspace/capture/matrix.h"

__u32 frames_store_stream(struct frames_store *store, const struct frames_peer *peer)
{
	const struct frames_device *device = &peer->device;
	struct frames_stream_row row = {
		.pid = peer->pid,
		.is_software = device->flags & FRAMES_DEVICE_SOFTWARE,
		.tick_fs = device->tick_fs,
		.api = (char *)frames_api_names[peer->hello.api],
		.program = (char *)peer->hello.program,
		.driver = frames_peer_text(peer, device->driver),
		.model = frames_peer_text(peer, device->model),
		.version = frames_peer_text(peer, device->version),
	};

	return frames_store_add(store, FRAMES_STREAMS_TABLE, &row);
}

/* With no memory, there are no records. */
static struct frames_records new_records(struct frames_store *store, size_t count, size_t nr_words)
{
	__u64 *words = calloc(count * nr_words + 1, sizeof(*words));

	if (!words)
		frames_store_fail(store, xpmu_no_memory());
	return (struct frames_records){ .count = words ? count : 0, .words = words };
}

static __u32 store_text(struct frames_store *store, const struct frames_peer *peer, __u32 text)
{
	return frames_store_text(store, frames_peer_text(peer, text));
}

__u32 frames_store_frame(struct frames_store *store, const struct frames_peer *peer,
			 struct frames_frame_row *row)
{
	const struct frames_draw *draws = peer->result.draws;
	__u32 number;

	row->draws = new_records(store, peer->result.nr_draws, FRAMES_DRAW_WORDS);
	for (size_t i = 0; i < row->draws.count; i++) {
		__u64 *words = row->draws.words + i * FRAMES_DRAW_WORDS;

		words[FRAMES_DRAW_KIND] = draws[i].kind;
		words[FRAMES_DRAW_CALL] = draws[i].call;
		words[FRAMES_DRAW_RENDER_PASS] = draws[i].render_pass;
		words[FRAMES_DRAW_NAME] = store_text(store, peer, draws[i].name);
		words[FRAMES_DRAW_LABEL] = store_text(store, peer, draws[i].label);
	}
	number = frames_store_add(store, FRAMES_FRAMES_TABLE, row);
	free(row->draws.words);
	return number;
}

/* Returns NULL if the effects apply to some draw, or else the reason that speaks best for all. */
static char *list_why_nots(struct frames_store *store, const struct frames_peer *peer,
			   const struct frames_order *order, struct frames_records *why_nots)
{
	const struct frames_draw *draws = peer->result.draws;
	char *reason = order->draws.count ? "the frame has none of the chosen draws" :
					    "the frame has no draws";
	__u32 best_kind = FRAMES_NR_KINDS;
	bool applies = false;

	for (size_t i = 0; i < why_nots->count; i++) {
		if (!frames_order_effects(order, i)) {
			why_nots->words[i] = frames_store_text(store, "it is not a chosen draw");
			continue;
		}
		why_nots->words[i] = store_text(store, peer, draws[i].why_not);
		applies |= !why_nots->words[i];
		if (draws[i].kind < best_kind) {
			best_kind = draws[i].kind;
			reason = frames_peer_text(peer, draws[i].why_not);
		}
	}
	return applies ? NULL : reason;
}

bool frames_store_trial(struct frames_store *store, const struct frames_peer *peer,
			const struct frames_order *order, __u32 frame, __u32 variant)
{
	const struct frames_result *result = &peer->result;
	struct frames_trial_row row = {
		.frame = frame,
		.variant = variant,
		.why_not = frames_peer_text(peer, result->pass.why_not),
		.nr_errors = result->pass.nr_errors,
		.error = frames_peer_text(peer, result->pass.error),
		.picture = { "", 0 },
	};
	char *png = NULL;

	if (order->effects && !row.why_not[0]) {
		row.why_nots = new_records(store, result->nr_draws, 1);
		row.why_not = list_why_nots(store, peer, order, &row.why_nots) ?: "";
	}
	if (result->picture.width && !row.why_not[0]) {
		row.checksum = crc32_z(0, result->pixels,
				       3UL * result->picture.width * result->picture.height);
		if (frames_encode_picture(result, &png, &row.picture.size))
			row.picture.data = png;
		else
			frames_store_fail(store, xpmu_no_memory());
	}
	frames_store_add(store, FRAMES_TRIALS_TABLE, &row);
	free(row.why_nots.words);
	free(png);
	return !row.why_not[0];
}

static int by_name(const void *left, const void *right)
{
	const struct frames_value *a = left, *b = right;

	return (a->name > b->name) - (a->name < b->name);
}

/* Statistics are counts, and add up. A driver's counter may be a rate. */
static void store_counter(struct frames_store *store, const struct frames_peer *peer, __u32 frame,
			  const struct frames_value *values, size_t count)
{
	struct frames_value_row row = {
		.draws = new_records(store, peer->result.nr_draws, 1),
		.frame = frame,
		.source = values->is_drivers ? FRAMES_FROM_DRIVER : FRAMES_FROM_PIPELINE,
		.name = frames_peer_text(peer, values->name),
		.unit = frames_peer_text(peer, values->unit),
	};
	double total = NAN, sum = 0;

	for (size_t i = 0; i < row.draws.count; i++)
		row.draws.words[i] = capture_bits_of(NAN);
	for (size_t i = 0; i < count; i++) {
		if (values[i].draw == FRAMES_WHOLE_FRAME) {
			total = values[i].value;
		} else if (values[i].draw < row.draws.count) {
			row.draws.words[values[i].draw] = capture_bits_of(values[i].value);
			sum += values[i].value;
		}
	}
	row.total = capture_bits_of(isnan(total) && !values->is_drivers ? sum : total);
	frames_store_add(store, FRAMES_VALUES_TABLE, &row);
	free(row.draws.words);
}

void frames_store_values(struct frames_store *store, const struct frames_peer *peer, __u32 frame,
			 bool of_driver)
{
	const struct frames_result *result = &peer->result;
	struct frames_value *values = result->values;
	const char *why_not = frames_peer_text(peer, result->pass.why_no_counters);

	if (why_not[0])
		frames_store_note(store, "Some counters are missing: %s.", why_not);
	if (result->nr_values)
		qsort(values, result->nr_values, sizeof(*values), by_name);
	for (size_t first = 0, end = 0; first < result->nr_values; first = end) {
		while (end < result->nr_values && values[end].name == values[first].name)
			end++;
		if (!!values[first].is_drivers == of_driver)
			store_counter(store, peer, frame, values + first, end - first);
	}
}

const char *frames_why_not(const struct frames_peer *peer, __u32 missing)
{
	const char *reason = frames_peer_text(peer, peer->device.why_not[__builtin_ctz(missing)]);

	return reason[0] ? reason : "the driver cannot do it";
}

bool frames_allow_counters(struct frames_store *store, const struct frames_peer *peer,
			   enum xpmu_mode mode)
{
	const struct frames_device *device = &peer->device;
	struct xpmu_identity id = {};
	enum xpmu_state state;

#define COPY(field, text) snprintf(id.field, sizeof(id.field), "%s", text)
	COPY(provider, frames_api_names[peer->hello.api]);
	COPY(driver, frames_peer_text(peer, device->driver));
	COPY(model, frames_peer_text(peer, device->model));
	COPY(version, frames_peer_text(peer, device->version));
	state = xpmu_policy_state(mode, xpmu_allowlist_find(&id));
	if (state == XPMU_STATE_BLOCKED && device->flags & FRAMES_DEVICE_HAS_COUNTERS)
		frames_store_note(
			store,
			"The driver's own counters are blocked, because %s/%s is not on the allowlist. `--mode force` tries them in a replay.",
			id.provider, id.driver);
	return state == XPMU_STATE_IDLE;
}
