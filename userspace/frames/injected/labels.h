/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A program's nested debug labels, joined as &struct frames_draw wants them. */
#ifndef XPMU_FRAMES_LABELS_H
#define XPMU_FRAMES_LABELS_H

#include <stdio.h>
#include <string.h>

#include "client.h"

#define FRAMES_LABEL_DEPTH 64

/* Zero it first. Deeper labels are counted, and left out. */
struct frames_labels {
	char text[FRAMES_MAX_TEXT];
	unsigned short starts[FRAMES_LABEL_DEPTH];
	unsigned int depth;
};

/* With a negative @length, @text ends at its NUL. */
static inline void frames_labels_push(struct frames_labels *labels, const char *text, int length)
{
	size_t start = strlen(labels->text);

	if (labels->depth++ >= FRAMES_LABEL_DEPTH)
		return;
	labels->starts[labels->depth - 1] = start;
	snprintf(labels->text + start, sizeof(labels->text) - start, "%s%.*s", start ? " / " : "",
		 length, text ?: "");
}

static inline void frames_labels_pop(struct frames_labels *labels)
{
	if (labels->depth && --labels->depth < FRAMES_LABEL_DEPTH)
		labels->text[labels->starts[labels->depth]] = 0;
}

/* The text of one label inside another. Either may be empty. */
static inline __u32 frames_labels_join(const char *outer, const char *inner)
{
	char text[2 * FRAMES_MAX_TEXT + sizeof(" / ")];

	if (!*outer || !*inner)
		return frames_client_text(*outer ? outer : inner);
	snprintf(text, sizeof(text), "%s / %s", outer, inner);
	return frames_client_text(text);
}

#endif
