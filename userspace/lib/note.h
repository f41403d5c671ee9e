/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A provider's note in words. */
#ifndef XPMU_LIB_NOTE_H
#define XPMU_LIB_NOTE_H

#include <stdio.h>
#include <xpmu.h>

#define XPMU_NOTE_SIZE (XPMU_NAME_SIZE + 2 * XPMU_TEXT_SIZE + 4)

/* "GPU: CAUSE; REMEDY", without what is empty. Returns @text. */
static inline const char *xpmu_note_words(const struct xpmu_note *note, char text[XPMU_NOTE_SIZE])
{
	snprintf(text, XPMU_NOTE_SIZE, "%s%s%s%s%s", note->gpu, note->gpu[0] ? ": " : "",
		 note->cause, note->remedy[0] ? "; " : "", note->remedy);
	return text;
}

/* The text lasts until the end of the block. */
#define xpmu_note_text(note) xpmu_note_words(note, (char[XPMU_NOTE_SIZE]){})

#endif
