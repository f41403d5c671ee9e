// SPDX-License-Identifier: GPL-2.0-or-later
/* Prints what each of three frames cost. Try: frames 'drm_0.*,task-clock' */
#include <stdio.h>
#include <stdlib.h>
#include <xpmu.h>

static void check(int result)
{
	if (result < 0) {
		fprintf(stderr, "frames: %s\n", xpmu_error());
		exit(EXIT_FAILURE);
	}
}

static void draw_frame(void)
{
	for (volatile int i = 0; i < 1000000; i++)
		;
}

static void print_frame(int frame, struct xpmu_session *session, const struct xpmu_value *values)
{
	for (size_t i = 0; i < xpmu_session_count(session); i++) {
		struct xpmu_counter *counter = xpmu_session_counter(session, i);
		char reason[XPMU_TEXT_SIZE];

		printf("frame %d: %s %.15g %s (%s) %s\n", frame, xpmu_counter_name(counter),
		       values[i].value, xpmu_counter_describe(counter)->unit,
		       xpmu_status_name(values[i].status), xpmu_session_reason(session, i, reason));
	}
}

int main(int argc, char **argv)
{
	struct xpmu_selection *selection;
	struct xpmu_sample *before, *after;
	struct xpmu_context *context;
	struct xpmu_session *session;
	struct xpmu_value *values;

	check(xpmu_context_open(NULL, &context));
	check(xpmu_selection_new(context, &selection));
	check(xpmu_selection_parse(selection, argc > 1 ? argv[1] : "task-clock"));
	check(xpmu_session_open(selection, NULL, &session));
	xpmu_selection_free(selection);

	before = malloc(xpmu_session_sample_size(session));
	after = malloc(xpmu_session_sample_size(session));
	values = calloc(xpmu_session_count(session), sizeof(*values));
	if (!before || !after || !values)
		abort();

	for (int frame = 0; frame < 3; frame++) {
		check(xpmu_session_read(session, before, XPMU_READ_FRESH));
		draw_frame();
		check(xpmu_session_read(session, after, XPMU_READ_FRESH));
		xpmu_session_interval(session, before, after, values);
		print_frame(frame, session, values);
	}

	free(values);
	free(after);
	free(before);
	xpmu_session_close(session);
	xpmu_context_close(context);
	return EXIT_SUCCESS;
}
