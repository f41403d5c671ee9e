// SPDX-License-Identifier: GPL-2.0-or-later
/* Settings files, of which the shipped variants and verdicts are one. */
#include <stdlib.h>
#include <unistd.h>

#include "driver/model/env.h"
#include "settings.h"
#include "userspace/lib/catalog/file.h"
#include "userspace/lib/config.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"

extern const struct xpmu_asset xpmu_frames_catalog[];

struct names {
	char **items;
	unsigned int items_count;
};

struct definition {
	char *name;
	char *meaning;
	struct names effects;
};

static const char *const keys[] = { "repeat", "passes", "seed",	  "every", "mode",
				    "clock",  "api",	"frames", "draws", "override" };

struct document {
	char *values[XPMU_COUNT(keys)];
	struct names variants;
	struct definition *define;
	unsigned int define_count;
	struct frames_term *terms;
	unsigned int terms_count;
	struct frames_rule *verdicts;
	unsigned int verdicts_count;
};

#define MAYBE (CYAML_FLAG_POINTER | CYAML_FLAG_OPTIONAL)
#define TEXT(key, type, member, flags) \
	CYAML_FIELD_STRING_PTR(key, flags, struct type, member, 0, CYAML_UNLIMITED)
#define SEQUENCE(key, type, member, schema) \
	CYAML_FIELD_SEQUENCE(key, MAYBE, struct type, member, &(schema), 0, FRAMES_MAX_DEFINITIONS)
#define MAPPING(name, type, ...)                                                              \
	static const cyaml_schema_field_t name##_fields[] = { __VA_ARGS__, CYAML_FIELD_END }; \
	static const cyaml_schema_value_t name##_schema = {                                   \
		CYAML_VALUE_MAPPING(CYAML_FLAG_DEFAULT, struct type, name##_fields),          \
	}

static const cyaml_schema_value_t name_schema = {
	CYAML_VALUE_STRING(CYAML_FLAG_POINTER, char, 0, XPMU_TEXT_SIZE),
};

MAPPING(definition, definition, TEXT("name", definition, name, CYAML_FLAG_POINTER),
	TEXT("meaning", definition, meaning, MAYBE),
	SEQUENCE("effects", definition, effects.items, name_schema));

MAPPING(term, frames_term, TEXT("name", frames_term, name, CYAML_FLAG_POINTER),
	TEXT("formula", frames_term, formula, CYAML_FLAG_POINTER));

MAPPING(rule, frames_rule, TEXT("name", frames_rule, name, CYAML_FLAG_POINTER),
	TEXT("bound_by", frames_rule, bound_by, CYAML_FLAG_POINTER),
	SEQUENCE("needs", frames_rule, needs, name_schema),
	SEQUENCE("remedies", frames_rule, remedies, name_schema),
	TEXT("share", frames_rule, share, CYAML_FLAG_POINTER),
	TEXT("when", frames_rule, when, MAYBE), TEXT("advice", frames_rule, advice, MAYBE));

static const cyaml_schema_field_t document_fields[] = {
	TEXT("repeat", document, values[0], MAYBE),
	TEXT("passes", document, values[1], MAYBE),
	TEXT("seed", document, values[2], MAYBE),
	TEXT("every", document, values[3], MAYBE),
	TEXT("mode", document, values[4], MAYBE),
	TEXT("clock", document, values[5], MAYBE),
	TEXT("api", document, values[6], MAYBE),
	TEXT("frames", document, values[7], MAYBE),
	TEXT("draws", document, values[8], MAYBE),
	TEXT("override", document, values[9], MAYBE),
	SEQUENCE("variants", document, variants.items, name_schema),
	SEQUENCE("define", document, define, definition_schema),
	SEQUENCE("terms", document, terms, term_schema),
	SEQUENCE("verdicts", document, verdicts, rule_schema),
	CYAML_FIELD_END,
};

static const cyaml_schema_value_t document_schema = {
	CYAML_VALUE_MAPPING(CYAML_FLAG_POINTER, struct document, document_fields),
};

static char *copy(struct arena *arena, const char *text)
{
	char *line = arena_line(arena, text);

	if (line)
		capture_make_printable(line);
	return line;
}

static char *join(struct arena *arena, const struct names *names)
{
	char *list = "";

	for (unsigned int i = 0; list && i < names->items_count; i++)
		list = arena_printf(arena, "%s %s", list, names->items[i]);
	return list;
}

/* Each item starts with its name. Gives that of the same name, or else a new one. */
static int place(void *items, size_t *count, size_t size, const char *name, void *result)
{
	char *item = items;
	size_t i = 0;

	if (!name[0] || name[strspn(name, NAME_CHARACTERS)] || strchr("0123456789-", name[0]) ||
	    strlen(name) >= XPMU_NAME_SIZE)
		return xpmu_fail(-EINVAL,
				 "a name is a letter, then up to 62 letters, digits, - and _");
	for (; i < *count && strcasecmp(*(char **)(void *)item, name) != 0; i++)
		item += size;
	if (i == FRAMES_MAX_DEFINITIONS)
		return xpmu_fail(-E2BIG, "there can be at most %d", FRAMES_MAX_DEFINITIONS);
	*count += i == *count;
	memcpy(result, &item, sizeof(item));
	return 0;
}

#define PLACE(settings, list, name, result) \
	place((settings)->list, &(settings)->nr_##list, sizeof(*(settings)->list), name, result)

static int define(struct frames_settings *settings, const struct definition *definition)
{
	char *effects = join(&settings->arena, &definition->effects);
	struct frames_variant parts, *variant;
	int error = effects ? frames_settings_find(settings, effects, &parts) : -ENOMEM;

	error = error ?: PLACE(settings, variants, definition->name, &variant);
	if (error)
		return error;
	if (variant == settings->variants && parts.effects)
		return xpmu_fail(-EINVAL, "the baseline cannot be changed");
	*variant = (struct frames_variant){ copy(&settings->arena, definition->name),
					    copy(&settings->arena, definition->meaning),
					    parts.effects };
	return 0;
}

static int add_term(struct frames_settings *settings, const struct frames_term *given)
{
	struct frames_term *term;
	int error = PLACE(settings, terms, given->name, &term);

	if (!error)
		*term = (struct frames_term){ copy(&settings->arena, given->name),
					      copy(&settings->arena, given->formula) };
	return error;
}

static int find_variants(struct frames_settings *settings, char **given, unsigned int count,
			 char ***names)
{
	int error = 0;

	*names = arena_array(&settings->arena, count + 1, sizeof(**names));
	for (unsigned int i = 0; !error && *names && i < count; i++) {
		struct frames_variant variant;

		error = frames_settings_find(settings, given[i], &variant);
		(*names)[i] = variant.name;
	}
	return error;
}

static int add_rule(struct frames_settings *settings, const struct frames_rule *given)
{
	struct arena *arena = &settings->arena;
	struct frames_rule *rule;
	int error = PLACE(settings, rules, given->name, &rule);

	if (error)
		return error;
	*rule = (struct frames_rule){
		.name = copy(arena, given->name),
		.bound_by = copy(arena, given->bound_by),
		.needs_count = given->needs_count,
		.remedies_count = given->remedies_count,
		.share = copy(arena, given->share),
		.when = given->when ? copy(arena, given->when) : NULL,
		.advice = copy(arena, given->advice),
	};
	return find_variants(settings, given->needs, rule->needs_count, &rule->needs) ?:
		       find_variants(settings, given->remedies, rule->remedies_count,
				     &rule->remedies);
}

static int apply(struct frames_settings *settings, const struct document *document,
		 const char **where)
{
	int error = 0;

#define EACH(list, add)                                                                        \
	for (unsigned int i = 0; !error && i < document->list##_count; i++) {                  \
		*where = document->list[i].name;                                               \
		error = add(settings, &document->list[i]) ?: -ENOMEM * settings->arena.failed; \
	}
	EACH(define, define)
	EACH(terms, add_term)
	EACH(verdicts, add_rule)
	for (size_t i = 0; !error && i < XPMU_COUNT(keys); i++) {
		*where = keys[i];
		if (document->values[i])
			error = frames_settings_set(settings, keys[i], document->values[i]);
	}
	if (error || !document->variants.items_count)
		return error;
	*where = "variants";
	return frames_settings_set(settings, *where, join(&settings->arena, &document->variants));
}

static int load_asset(struct frames_settings *settings, const struct xpmu_asset *file)
{
	struct document *document;
	const char *where = "";
	int error = xpmu_yaml_load(file, &document_schema, (void **)&document);

	if (error)
		return error;
	error = apply(settings, document, &where);
	if (error)
		xpmu_set_error("%s: %.64s: %s", file->name, copy(&settings->arena, where) ?: "",
			       xpmu_error());
	xpmu_yaml_free(&document_schema, document);
	return error;
}

static int load_file(struct frames_settings *settings, const char *path)
{
	struct xpmu_asset file;
	int error = xpmu_file_read(path, &file);

	if (error)
		return error;
	error = load_asset(settings, &file);
	free((char *)file.data);
	return error;
}

int frames_settings_load(struct frames_settings *settings, const char *path)
{
	char config[PATH_MAX];
	int error;

	memset(settings, 0, sizeof(*settings));
	error = load_asset(settings, xpmu_frames_catalog);
	if (!error && xpmu_config_path("frames.yaml", config) && !access(config, F_OK))
		error = load_file(settings, config);
	if (!error && path)
		error = load_file(settings, path);
	return error;
}

void frames_settings_free(struct frames_settings *settings)
{
	arena_free(&settings->arena);
}
