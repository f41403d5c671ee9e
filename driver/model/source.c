// SPDX-License-Identifier: GPL-2.0-only OR LGPL-2.1-or-later
/* Checks what a provider says of itself. */
#include "source.h"
#include "total.h"

#define MAX_SCALE 18

bool xpmu_text_is_plain(const char *text, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		unsigned char c = text[i];

		if (!c)
			return true;
		if (c < ' ' || c == 0x7f)
			return false;
		/* U+0080 to U+009F steer a terminal too. */
		if (i && (unsigned char)text[i - 1] == 0xc2 && c >= 0x80 && c < 0xa0)
			return false;
	}
	return false;
}
EXPORT_SYMBOL_GPL(xpmu_text_is_plain);

/* Names become file names and words of perf's event syntax. */
static bool is_name(const char *text, size_t size)
{
	if (!xpmu_text_is_plain(text, size) || text[0] < 'a' || text[0] > 'z')
		return false;
	return !text[strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789_")];
}

/* The allowlist's own punctuation could not be matched. */
static bool is_matchable(const char *text, size_t size)
{
	return xpmu_text_is_plain(text, size) && !strpbrk(text, "/;*");
}

int xpmu_identity_check(const struct xpmu_identity *id)
{
	bool valid = is_name(id->provider, sizeof(id->provider)) &&
		     is_matchable(id->driver, sizeof(id->driver)) &&
		     is_matchable(id->model, sizeof(id->model)) &&
		     is_matchable(id->version, sizeof(id->version)) &&
		     xpmu_text_is_plain(id->gpu, sizeof(id->gpu)) &&
		     xpmu_text_is_plain(id->instance, sizeof(id->instance));

	return valid ? 0 : -EINVAL;
}

static bool copy_text(char *to, size_t size, const char *from)
{
	if (!from)
		return true;
	if (!xpmu_text_is_plain(from, size))
		return false;
	memcpy(to, from, strlen(from) + 1);
	return true;
}

int xpmu_spec_from_desc(struct xpmu_counter_spec *spec, const struct xpmu_counter_desc *desc)
{
	bool gauge = desc->kind == XPMU_KIND_GAUGE;
	bool narrow = desc->max && desc->max != XPMU_U64_MAX;

	memset(spec, 0, sizeof(*spec));
	spec->max = desc->max;
	spec->max_rate = desc->max_rate;
	spec->kind = desc->kind;
	spec->scope = desc->scope;
	spec->scale = desc->scale;
	spec->bank = desc->bank;
	spec->flags = desc->unsupported ? XPMU_SPEC_UNSUPPORTED : 0;

	if (!copy_text(spec->name, sizeof(spec->name), desc->name) ||
	    !copy_text(spec->unit, sizeof(spec->unit), desc->unit) ||
	    !copy_text(spec->description, sizeof(spec->description), desc->description) ||
	    !is_name(spec->name, sizeof(spec->name)))
		return -EINVAL;
	if (desc->kind > XPMU_KIND_GAUGE || desc->scope > XPMU_SCOPE_TASK ||
	    desc->bank > XPMU_MAX_BANKS || desc->scale < -MAX_SCALE || desc->scale > MAX_SCALE)
		return -EINVAL;
	if (desc->bank && (gauge || desc->scope == XPMU_SCOPE_TASK))
		return -EINVAL;
	if (narrow && !gauge && !desc->max_rate)
		return -EINVAL;
	return xpmu_spec_poll_ns(spec) < XPMU_MIN_POLL_NS ? -EINVAL : 0;
}
EXPORT_SYMBOL_GPL(xpmu_spec_from_desc);

struct xpmu_counter_desc xpmu_desc_from_spec(const struct xpmu_counter_spec *spec)
{
	return (struct xpmu_counter_desc){
		.name = spec->name,
		.description = spec->description,
		.unit = spec->unit,
		.max = spec->max,
		.max_rate = spec->max_rate,
		.kind = spec->kind,
		.scope = spec->scope,
		.scale = spec->scale,
		.bank = spec->bank,
		.unsupported = spec->flags & XPMU_SPEC_UNSUPPORTED,
	};
}
