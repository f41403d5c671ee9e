// SPDX-License-Identifier: GPL-2.0-or-later
/* The value of each setting, whether it comes from an option or from a file. */
#include <ctype.h>
#include <stdlib.h>
#include <sys/param.h>

#include "driver/model/env.h"
#include "settings.h"

#define SEPARATORS ", ;\t"
#define MAX_PASSES 1000
#define MAX_NUMBER 0x7fffffffU

const struct frames_backend *const frames_backends[] = { &frames_gl_backend,
							 &frames_vulkan_backend };

#define EFFECT_NAME(id, name) name,
const char *const frames_effect_names[] = { FRAMES_EFFECTS(EFFECT_NAME) };
const char *const frames_api_names[] = { "gl", "vulkan", "auto", NULL };
const char *const frames_clock_names[] = { "gpu", "wall", "cpu", "auto", NULL };

static const __u32 families[] = { FRAMES_MSAA_EFFECTS, FRAMES_FILTER_EFFECTS, FRAMES_SIZE_EFFECTS };

char *frames_name_effects(struct arena *arena, __u32 effects)
{
	char *names = "";

	for (int i = 0; names && i < FRAMES_NR_EFFECTS; i++) {
		if (effects & FRAMES_BIT(i))
			names = arena_printf(arena, "%s%s%s", names, *names ? "+" : "",
					     frames_effect_names[i]);
	}
	return names;
}

static bool parse_number(const char **text, __u32 *number)
{
	char *end;
	unsigned long long value;

	if (!isdigit((unsigned char)**text))
		return false;
	value = strtoull(*text, &end, 10);
	*text = end + strspn(end, " ");
	*number = value;
	return value <= MAX_NUMBER;
}

static int set_number(__u32 *target, const char *text, __u32 least, __u32 most)
{
	const char *rest = text;

	if (parse_number(&rest, target) && !*rest && *target >= least && *target <= most)
		return 0;
	return xpmu_fail(-EINVAL, "'%.40s' is not a whole number from %u to %u", text, least, most);
}

static int by_first(const void *left, const void *right)
{
	const struct frames_range *a = left, *b = right;

	return (a->first > b->first) - (a->first < b->first);
}

static int set_ranges(struct frames_ranges *ranges, const char *text)
{
	const char *rest = text + strspn(text, SEPARATORS);
	struct frames_range *items = ranges->items;
	__u32 count = 0;

	do {
		struct frames_range range = {};
		bool is_valid = parse_number(&rest, &range.first);

		range.last = range.first;
		if (is_valid && *rest == '-') {
			rest += 1 + strspn(rest + 1, " ");
			is_valid = parse_number(&rest, &range.last);
		}
		if (!is_valid || range.last < range.first)
			return xpmu_fail(
				-EINVAL,
				"'%.40s' is not a list of numbers and ranges, like 7,20-24", text);
		if (count == FRAMES_MAX_RANGES)
			return xpmu_fail(-E2BIG, "there can be at most %d ranges",
					 FRAMES_MAX_RANGES);
		items[count++] = range;
		rest += strspn(rest, SEPARATORS);
	} while (*rest);

	qsort(items, count, sizeof(*items), by_first);
	ranges->count = 1;
	for (__u32 i = 1; i < count; i++) {
		struct frames_range *last = &items[ranges->count - 1];

		if (items[i].first <= last->last + 1)
			last->last = MAX(last->last, items[i].last);
		else
			items[ranges->count++] = items[i];
	}
	return 0;
}

static const struct frames_variant *find_one(const struct frames_settings *settings,
					     const char *name, size_t length)
{
	const char *rest = name;
	__u32 number;

	if (parse_number(&rest, &number) && rest == name + length)
		return number < settings->nr_variants ? &settings->variants[number] : NULL;
	for (size_t i = 0; i < settings->nr_variants; i++) {
		const char *known = settings->variants[i].name;

		if (!strncasecmp(known, name, length) && !known[length])
			return &settings->variants[i];
	}
	return NULL;
}

static int find_effect(const char *name, size_t length)
{
	for (int i = 0; i < FRAMES_NR_EFFECTS; i++) {
		if (!strncasecmp(frames_effect_names[i], name, length) &&
		    !frames_effect_names[i][length])
			return i;
	}
	return -1;
}

static int check_families(struct arena *arena, __u32 effects)
{
	for (size_t i = 0; i < XPMU_COUNT(families); i++) {
		__u32 members = effects & families[i];

		if (members & (members - 1))
			return xpmu_fail(-EINVAL, "%s cannot be on at once",
					 frames_name_effects(arena, members) ?: "they");
	}
	return 0;
}

int frames_settings_find(struct frames_settings *settings, const char *text,
			 struct frames_variant *variant)
{
	const struct frames_variant *part = find_one(settings, text, strlen(text));

	*variant = part ? *part : (struct frames_variant){ "", "", 0 };
	if (part)
		return 0;
	for (text += strspn(text, "+" SEPARATORS); *text; text += strspn(text, "+" SEPARATORS)) {
		size_t length = strcspn(text, "+" SEPARATORS);
		int effect = find_effect(text, length);

		part = find_one(settings, text, length);
		if (!part && effect < 0)
			return xpmu_fail(
				-ENOENT,
				"no variant is called '%.*s'; `xpmu frames --list` names them",
				(int)MIN(length, 40), text);
		variant->effects |= part ? part->effects : FRAMES_BIT(effect);
		text += length;
	}
	variant->name = frames_name_effects(&settings->arena, variant->effects);
	if (!variant->name)
		return -ENOMEM;
	variant->name = variant->effects ? variant->name : settings->variants->name;
	return check_families(&settings->arena, variant->effects);
}

static int choose(struct frames_settings *settings, const struct frames_variant *variant)
{
	for (size_t i = 0; i < settings->nr_chosen; i++) {
		if (!strcmp(settings->chosen[i].name, variant->name))
			return 0;
	}
	if (settings->nr_chosen == FRAMES_MAX_VARIANTS)
		return xpmu_fail(-E2BIG, "at most %d variants can run", FRAMES_MAX_VARIANTS - 1);
	settings->chosen[settings->nr_chosen++] = *variant;
	return 0;
}

static int set_variants(struct frames_settings *settings, char *list)
{
	char *state = NULL;
	int error = 0;

	settings->nr_chosen = 1;
	settings->chosen[0] = settings->variants[0];
	for (char *name = strtok_r(list, SEPARATORS, &state); name && !error;
	     name = strtok_r(NULL, SEPARATORS, &state)) {
		struct frames_variant variant;

		if (!strcasecmp(name, "all")) {
			for (size_t i = 0; !error && i < settings->nr_variants; i++)
				error = choose(settings, &settings->variants[i]);
		} else if (strcasecmp(name, "none") != 0) {
			error = frames_settings_find(settings, name, &variant) ?:
					choose(settings, &variant);
		}
	}
	return error;
}

static int find_word(const char *const *words, const char *text, const char *expected)
{
	for (int i = 0; words[i]; i++) {
		if (!strcasecmp(words[i], text))
			return i;
	}
	return xpmu_fail(-EINVAL, "'%.40s' is not %s", text, expected);
}

static int set_word(struct frames_settings *settings, const char *key, const char *text)
{
	static const char *const modes[] = { [XPMU_MODE_DEFAULT] = "default",
					     [XPMU_MODE_FORCE] = "force",
					     [XPMU_MODE_OFF] = "off",
					     NULL };
	int index;

	if (!strcmp(key, "mode")) {
		index = find_word(modes, text, "default, force or off");
		settings->mode = MAX(index, 0);
	} else if (!strcmp(key, "clock")) {
		index = find_word(frames_clock_names, text, "auto, gpu, wall or cpu");
		settings->clock = MAX(index, 0);
	} else {
		index = find_word(frames_api_names, text, "auto, gl or vulkan");
		settings->backend = index >= 0 && index < FRAMES_NR_APIS ? frames_backends[index] :
									   NULL;
	}
	return MIN(index, 0);
}

int frames_settings_set(struct frames_settings *settings, const char *key, const char *given)
{
	char *text = arena_line(&settings->arena, given);

	if (!text)
		return -ENOMEM;
	if (!strcmp(key, "repeat"))
		return set_number(&settings->repeats, text, 1, FRAMES_MAX_REPEATS);
	if (!strcmp(key, "passes"))
		return set_number(&settings->passes, text, 1, MAX_PASSES);
	if (!strcmp(key, "seed"))
		return set_number(&settings->seed, text, 0, MAX_NUMBER);
	if (!strcmp(key, "every"))
		return set_number(&settings->every, text, 0, MAX_NUMBER);
	if (!strcmp(key, "frames"))
		return set_ranges(&settings->frames, text);
	if (!strcmp(key, "draws"))
		return set_ranges(&settings->draws, text);
	if (!strcmp(key, "variants"))
		return set_variants(settings, text);
	if (!strcmp(key, "override"))
		return frames_settings_find(settings, text, &settings->override);
	return set_word(settings, key, text);
}

void frames_limit_order(struct frames_order *order, const struct frames_ranges *draws)
{
	order->draws = order->effects ? *draws : (struct frames_ranges){};
}

void frames_settings_store(struct frames_settings *settings, struct frames_store *store,
			   bool is_live, const char *trace)
{
	struct frames_setup_row setup = { .is_live = is_live,
					  .repeats = is_live ? 1 : settings->repeats,
					  .seed = settings->seed,
					  .trace = (char *)trace,
					  .draws = "" };
	const struct frames_variant *variants = is_live ? &settings->override : settings->chosen;

	for (__u32 i = 0; setup.draws && i < settings->draws.count; i++) {
		struct frames_range range = settings->draws.items[i];

		setup.draws = arena_printf(&settings->arena,
					   range.first == range.last ? "%s%s%u" : "%s%s%u-%u",
					   setup.draws, i ? "," : "", range.first, range.last);
	}
	frames_store_add(store, FRAMES_SETUP_TABLE, &setup);
	for (size_t i = 0; i < (is_live ? 1 : settings->nr_chosen); i++) {
		struct frames_variant_row row = {
			.name = variants[i].name,
			.effects = frames_name_effects(&settings->arena, variants[i].effects),
			.meaning = variants[i].meaning,
		};

		frames_store_add(store, FRAMES_VARIANTS_TABLE, &row);
	}
	if (settings->arena.failed)
		frames_store_fail(store, xpmu_no_memory());
}
