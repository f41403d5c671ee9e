// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Measuring one frame. Timestamps are used, not elapsed-time queries, which the program may have
 * running. Results are read when the frame ends, or when their context is let go. Those of other
 * threads are read at once, since the thread that ends the frame cannot.
 */
#include <stdio.h>
#include <sys/param.h>

#include "effects.h"

static const struct {
	GLenum target;
	const char *name;
} statistics[] = {
	{ GL_VERTICES_SUBMITTED, FRAMES_VERTICES },
	{ GL_PRIMITIVES_SUBMITTED, FRAMES_PRIMITIVES },
	{ GL_VERTEX_SHADER_INVOCATIONS, FRAMES_VERTEX_INVOCATIONS },
	{ GL_CLIPPING_OUTPUT_PRIMITIVES, FRAMES_CLIPPED_PRIMITIVES },
	{ GL_FRAGMENT_SHADER_INVOCATIONS, FRAMES_FRAGMENT_INVOCATIONS },
	{ GL_COMPUTE_SHADER_INVOCATIONS, FRAMES_COMPUTE_INVOCATIONS },
};

#define NR_STATISTICS COUNT_OF(statistics)
/* A query object keeps its first target, so each has a pool. This is that of timestamps. */
#define STAMPS NR_STATISTICS

/* @context is NULL once the queries have been read. */
struct record {
	struct frames_draw draw;
	struct gl_context *context;
	GLuint stamps[2], queries[NR_STATISTICS];
};

static struct {
	bool is_measured, lists_draws, has_picture, has_monitor;
	pthread_t thread;
	struct frames_pass report;
	struct frames_span pause, paused;
	unsigned int pauses;
	struct gl_context *stamped;
	GLuint first_stamp;

	struct record *records;
	size_t nr_records, nr_read;
	struct frames_value *values;
	size_t nr_values;

	struct gl_context *last_context;
	GLuint last_framebuffer;
	__u32 render_pass;
	struct gl_picture picture;
} pass;

static void *need(void *room)
{
	if (!room)
		pass.report.why_not = frames_client_text(GL_NO_MEMORY);
	return room;
}

static void add_value(struct frames_value value)
{
	struct frames_value *room = need(xpmu_append(pass.values, pass.nr_values));

	if (room)
		*room = value;
}

void gl_pass_add_value(const char *name, const char *unit, double value)
{
	add_value((struct frames_value){ value, pass.nr_records - 1, frames_client_text(name),
					 frames_client_text(unit), true });
}

static GLuint take_query(unsigned int pool)
{
	struct gl_queries *queries = &gl_current->queries[pool];
	size_t first = queries->count;

	/* Many at once, since a driver with a thread of its own waits for that each time. */
	if (queries->nr_used == first) {
		while (queries->count < 2 * first + 16 &&
		       xpmu_append(queries->names, queries->count))
			;
		GL_OR_ES(GenQueries, EXT, queries->count - first, queries->names + first);
	}
	return queries->nr_used < queries->count ? queries->names[queries->nr_used++] : 0;
}

static GLuint stamp(void)
{
	GLuint query = gl_current->timer_bits ? take_query(STAMPS) : 0;

	if (query)
		GL_OR_ES(QueryCounter, EXT, query, GL_TIMESTAMP);
	return query;
}

/* For the start of a span, when the GPU is idle. */
static GLuint stamp_alone(void)
{
	GLuint query = stamp();

	if (query && gl_current->has_tiles)
		GL(Finish);
	return query;
}

static __u64 read_query(GLuint query)
{
	GLuint buffer = query && gl_current->has.query_buffers ? gl_get(GL_QUERY_BUFFER_BINDING) :
								 0;
	GLuint64 value = 0;

	if (buffer)
		GL(BindBuffer, GL_QUERY_BUFFER, 0);
	if (query)
		GL_OR_ES(GetQueryObjectui64v, EXT, query, GL_QUERY_RESULT, &value);
	if (buffer)
		GL(BindBuffer, GL_QUERY_BUFFER, buffer);
	return value;
}

/* Reading the flag clears it. */
static bool was_disjoint(void)
{
	return gl_current->is_es && gl_current->has.timer && gl_get(GL_GPU_DISJOINT_EXT);
}

static bool is_timed_from_idle(void)
{
	return gl_layer.is_in_pass && pass.is_measured && gl_role_is(FRAMES_REPLAY);
}

void gl_pass_pause(void)
{
	if (pass.pauses++ || !is_timed_from_idle())
		return;
	GL(Finish);
	frames_span_begin(&pass.pause);
}

void gl_pass_resume(void)
{
	if (--pass.pauses || !is_timed_from_idle())
		return;
	GL(Finish);
	frames_span_end(&pass.pause);
	pass.paused.wall_ns += pass.pause.wall_ns;
	pass.paused.cpu_ns += pass.pause.cpu_ns;
}

static void read_record(struct record *record)
{
	record->context = NULL;
	record->draw.span.begin_ticks = read_query(record->stamps[0]);
	record->draw.span.end_ticks = read_query(record->stamps[1]);
	for (size_t i = 0; i < NR_STATISTICS; i++) {
		if (record->queries[i])
			add_value((struct frames_value){
				.value = (double)read_query(record->queries[i]),
				.draw = record - pass.records,
				.name = frames_client_text(statistics[i].name) });
	}
}

void gl_pass_collect(void)
{
	if (pass.stamped == gl_current && pass.first_stamp) {
		pass.report.span.begin_ticks = read_query(pass.first_stamp);
		pass.first_stamp = 0;
	}
	for (size_t i = pass.nr_read; i < pass.nr_records; i++) {
		if (pass.records[i].context == gl_current)
			read_record(&pass.records[i]);
		if (i == pass.nr_read && !pass.records[i].context)
			pass.nr_read++;
	}
	for (size_t i = 0; i <= STAMPS; i++)
		gl_current->queries[i].nr_used = 0;
}

void gl_pass_begin(const struct frames_order *order, bool is_measured)
{
	gl_layer.order = *order;
	gl_layer.nr_draws = 0;
	gl_layer.is_in_pass = true;
	pass.is_measured = is_measured && gl_current;
	pass.lists_draws = pass.is_measured && frames_order_wants_rows(order);
	pass.has_picture = false;
	pass.thread = pthread_self();
	pass.paused = (struct frames_span){};
	pass.nr_records = pass.nr_read = pass.nr_values = 0;
	pass.render_pass = 0;
	pass.stamped = NULL;
	pass.report = (struct frames_pass){ .frame = frames_client_frame_number() };
	if (!gl_current)
		return;
	gl_targets_begin_frame();
	if (!pass.is_measured)
		return;
	was_disjoint();
	if (gl_role_is(FRAMES_REPLAY)) {
		/* The replayer sizes its window in the first frame. */
		if ((order->effects & GL_TARGET_EFFECTS) && frames_client_frame_number())
			gl_context_find_size();
		gl_keep_errors();
		gl_current->nr_errors = 0;
		GL(Finish);
		/* Keep the wait for xpmu out of the ticks or, with none, the stamp out of the span. */
		if (order->wants & FRAMES_WANT_EDGES)
			frames_client_begin(&pass.report);
		pass.first_stamp = stamp_alone();
		if (!(order->wants & FRAMES_WANT_EDGES))
			frames_client_begin(&pass.report);
	} else {
		pass.first_stamp = stamp();
	}
	pass.stamped = gl_current;
}

static void leave_out(__u64 *total, __u64 part)
{
	*total -= MIN(*total, part);
}

static void count_errors(void)
{
	char words[32];

	gl_keep_errors();
	pass.report.nr_errors = gl_current->nr_errors;
	snprintf(words, sizeof(words), "GL error 0x%04X", gl_current->errors[0]);
	pass.report.error = gl_current->nr_errors ? frames_client_text(words) : 0;
}

void gl_pass_end(void)
{
	struct frames_span *span = &pass.report.span;
	GLuint last_stamp;

	gl_layer.is_in_pass = false;
	if (!pass.is_measured || !gl_current)
		return;
	last_stamp = pass.stamped == gl_current ? stamp() : 0;
	if (gl_role_is(FRAMES_REPLAY)) {
		frames_client_submitted(&pass.report);
		GL(Finish);
		frames_client_end(&pass.report);
		leave_out(&span->wall_ns, pass.paused.wall_ns);
		leave_out(&span->cpu_ns, pass.paused.cpu_ns);
		leave_out(&pass.report.submit_ns, pass.paused.wall_ns);
		count_errors();
	}
	span->end_ticks = read_query(last_stamp);
	gl_pass_collect();
	if (!last_stamp)
		span->begin_ticks = 0;
	if (span->end_ticks > span->begin_ticks + pass.paused.wall_ns)
		span->end_ticks -= pass.paused.wall_ns;
	if (was_disjoint())
		pass.report.flags |= FRAMES_PASS_DISJOINT;
}

/* The debug groups, and then the program's label. */
static __u32 find_label(const struct gl_call *call)
{
	char own[FRAMES_MAX_TEXT] = "";
	GLuint program = 0;

	if (call->kind <= FRAMES_DISPATCH && gl_current->has.debug && gl_current->has.programs)
		program = gl_get(GL_CURRENT_PROGRAM);
	if (program)
		GL_OR_ES(GetObjectLabel, KHR, GL_PROGRAM, program, sizeof(own), NULL, own);
	return frames_labels_join(gl_current->groups.text, own);
}

static void lack_counters(const char *reason)
{
	if (reason)
		pass.report.why_no_counters = frames_client_text(reason);
}

static void begin_statistics(struct record *record)
{
	if (!gl_current->has.statistics) {
		lack_counters("the context has no pipeline statistics");
		return;
	}
	for (size_t i = 0; i < NR_STATISTICS; i++) {
		GLint running = 0;

		if (statistics[i].target == GL_COMPUTE_SHADER_INVOCATIONS &&
		    !gl_current->has.compute)
			continue;
		GL(GetQueryiv, statistics[i].target, GL_CURRENT_QUERY, &running);
		if (running)
			lack_counters("the program has pipeline statistics queries of its own");
		else
			record->queries[i] = take_query(i);
		if (record->queries[i])
			GL(BeginQuery, statistics[i].target, record->queries[i]);
	}
}

static void note_target(const struct gl_call *call)
{
	GLuint framebuffer;

	if (call->kind == FRAMES_DISPATCH || call->texture)
		return;
	framebuffer = call->target ? *call->target : gl_bound_framebuffer(GL_DRAW_FRAMEBUFFER);
	if (pass.nr_records &&
	    (framebuffer != pass.last_framebuffer || gl_current != pass.last_context))
		pass.render_pass++;
	pass.last_framebuffer = framebuffer;
	pass.last_context = gl_current;
}

void gl_pass_draw_target(const struct gl_call *call)
{
	if (pass.lists_draws || (gl_layer.order.wants & FRAMES_WANT_PICTURE) ||
	    gl_replay_is_first_play())
		note_target(call);
}

static struct record *open_record;

void gl_pass_draw_begin(const struct gl_call *call, const char *why_not)
{
	const struct frames_order *order = &gl_layer.order;
	struct record *record = NULL;

	if (pass.lists_draws && pass.nr_records < FRAMES_MAX_DRAWS)
		record = need(xpmu_append(pass.records, pass.nr_records));
	open_record = record;
	if (!record)
		return;
	record->context = gl_current;
	record->draw = (struct frames_draw){
		.kind = call->kind,
		.render_pass = pass.render_pass,
		.name = frames_client_text(call->name),
		.label = find_label(call),
		.why_not = frames_client_text(why_not),
	};
	if (order->wants & FRAMES_WANT_COUNTERS) {
		const char *failure = gl_counters_begin();

		pass.has_monitor = !failure;
		lack_counters(failure);
	}
	if (order->wants & FRAMES_WANT_STATISTICS)
		begin_statistics(record);
	if (order->timing == FRAMES_TIME_ISOLATED) {
		GL(Finish);
		record->stamps[0] = stamp_alone();
		frames_span_begin(&record->draw.span);
	} else if (order->timing == FRAMES_TIME_STAMPS) {
		record->stamps[0] = stamp();
	}
	if (order->timing == FRAMES_TIME_STAMPS && !record->stamps[0])
		record->draw.flags |= FRAMES_DRAW_UNTIMED;
}

void gl_pass_draw_end(void)
{
	struct record *record = open_record;

	if (!record)
		return;
	if (record->stamps[0])
		record->stamps[1] = stamp();
	if (gl_layer.order.timing == FRAMES_TIME_ISOLATED) {
		GL(Finish);
		frames_span_end(&record->draw.span);
	}
	for (size_t i = 0; i < NR_STATISTICS; i++) {
		if (record->queries[i])
			GL(EndQuery, statistics[i].target);
	}
	if (pass.has_monitor)
		lack_counters(gl_counters_end());
	pass.has_monitor = false;
	if (!pthread_equal(pass.thread, pthread_self()))
		gl_pass_collect();
}

const struct gl_picture *gl_pass_picture(void)
{
	struct gl_target target = { .nr_images = 1 };

	if (pass.has_picture)
		return &pass.picture;
	pass.has_picture = true;
	free(pass.picture.pixels);
	pass.picture = (struct gl_picture){};
	if (!gl_current)
		return &pass.picture;
	/* With no swap, the frame is what was drawn to last. */
	if (!gl_frame_is_swapped() && pass.last_context == gl_current && pass.last_framebuffer &&
	    gl_current->has.framebuffers && GL(IsFramebuffer, pass.last_framebuffer))
		gl_target_describe(&target, pass.last_framebuffer, false);
	else
		gl_surface_image(&target.images[0]);
	if (target.nr_images && target.images[0].mask == GL_COLOR_BUFFER_BIT)
		pass.picture = (struct gl_picture){ target.images[0].width, target.images[0].height,
						    gl_image_read(&target.images[0]) };
	return &pass.picture;
}

/* A render pass is a run of draws to one framebuffer. It lasts until the next begins. */
static void report_draws(void)
{
	struct frames_draw run = { .kind = FRAMES_RENDER_PASS };

	for (size_t i = 0; i < pass.nr_records; i++) {
		struct frames_draw *draw = &pass.records[i].draw;
		const struct frames_draw *next =
			i + 1 < pass.nr_records ? &pass.records[i + 1].draw : NULL;

		if (pass.records[i].context && gl_layer.order.timing == FRAMES_TIME_STAMPS)
			draw->flags |= FRAMES_DRAW_UNTIMED;
		frames_client_draw(draw);
		if (!i || draw->render_pass != run.render_pass)
			run.span.begin_ticks = draw->span.begin_ticks;
		run.render_pass = draw->render_pass;
		run.span.end_ticks = next ? next->span.begin_ticks :
					    MAX(pass.report.span.end_ticks, draw->span.end_ticks);
		if (gl_layer.order.timing == FRAMES_TIME_STAMPS && run.span.begin_ticks &&
		    (!next || next->render_pass != run.render_pass))
			frames_client_draw(&run);
	}
}

void gl_pass_report(void)
{
	if (!pass.is_measured)
		return;
	if (pass.nr_records == FRAMES_MAX_DRAWS && gl_layer.nr_draws > FRAMES_MAX_DRAWS)
		frames_client_note(FRAMES_TOO_MANY_DRAWS);
	report_draws();
	for (size_t i = 0; i < pass.nr_values; i++)
		frames_client_value(&pass.values[i]);
	if ((gl_layer.order.wants & FRAMES_WANT_PICTURE) && gl_pass_picture()->pixels) {
		ptrdiff_t stride = (ptrdiff_t)4 * pass.picture.width;

		frames_client_picture(pass.picture.width, pass.picture.height,
				      pass.picture.pixels + stride * (pass.picture.height - 1),
				      -stride, false);
	}
	frames_client_pass(&pass.report);
}
