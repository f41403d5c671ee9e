// SPDX-License-Identifier: LGPL-2.1-or-later
#include <stdlib.h>

#include "driver/model/env.h"
#include "file.h"
#include "userspace/lib/error.h"

#define MAX_FILE_MIB 4
#define MAX_LOADED_MIB 64

int xpmu_file_read(const char *path, struct xpmu_asset *file)
{
	const size_t limit = MAX_FILE_MIB << 20;
	FILE *stream = fopen(path, "re");
	int error = 0;
	size_t size;
	char *data;

	if (!stream)
		return xpmu_fail(-errno, "%s: %m", path);
	/* Pages that are never written cost nothing, and a pipe has no size to ask for. */
	data = malloc(limit + 1);
	size = data ? fread(data, 1, limit + 1, stream) : 0;
	if (!data)
		error = xpmu_no_memory();
	else if (ferror(stream))
		error = xpmu_fail(-errno, "%s: %m", path);
	else if (size > limit)
		error = xpmu_fail(-EFBIG, "%s: it is larger than %d MiB", path, MAX_FILE_MIB);
	fclose(stream);
	if (error) {
		free(data);
		return error;
	}
	data[size] = '\0';
	*file = (struct xpmu_asset){ path, data, size };
	return 0;
}

int xpmu_file_list(const char *dir, const char *pattern, glob_t *paths)
{
	char *quoted = malloc(2 * strlen(dir) + strlen(pattern) + 2), *end = quoted;
	int result;

	*paths = (glob_t){};
	if (!quoted)
		return xpmu_no_memory();
	for (const char *c = dir; *c; c++) {
		if (strchr("\\*?[]{},", *c))
			*end++ = '\\';
		*end++ = *c;
	}
	sprintf(end, "/%s", pattern);
	result = glob(quoted, GLOB_BRACE | GLOB_ERR, NULL, paths);
	free(quoted);
	if (result == GLOB_NOSPACE)
		return xpmu_no_memory();
	return result == GLOB_ABORTED ? xpmu_fail(-EIO, "%s: cannot list %s: %m", dir, pattern) : 0;
}

/* libcyaml logs the cause, and then a backtrace from the innermost value out. */
struct complaint {
	char cause[XPMU_TEXT_SIZE];
	char place[XPMU_TEXT_SIZE];
};

/* Each use of an anchor is a copy, so a small file could ask for any amount. */
static void *allocate(void *context, void *memory, size_t size)
{
	size_t *taken = context;

	*taken += memory ? 0 : size;
	return size && *taken > (size_t)MAX_LOADED_MIB << 20 ? NULL : cyaml_mem(NULL, memory, size);
}

static void take_complaint(cyaml_log_t level, void *context, const char *format, va_list args)
{
	struct complaint *complaint = context;
	char line[XPMU_TEXT_SIZE], *text = line, *kept;

	(void)level;
	vsnprintf(line, sizeof(line), format, args);
	line[strcspn(line, "\n")] = '\0';
	if (!strncmp(text, "Load: ", strlen("Load: ")))
		text += strlen("Load: ");
	kept = text[0] == ' ' ? complaint->place : complaint->cause;
	if (!kept[0] && strcmp(text, "Backtrace:") != 0)
		xpmu_set_reason(kept, "%s", text + strspn(text, " "));
}

int xpmu_yaml_load(const struct xpmu_asset *file, const cyaml_schema_value_t *schema, void **data)
{
	struct complaint complaint = {};
	size_t taken = 0;
	const cyaml_config_t config = {
		.log_fn = take_complaint,
		.log_ctx = &complaint,
		.log_level = CYAML_LOG_WARNING,
		.mem_fn = allocate,
		.mem_ctx = &taken,
		.flags = CYAML_CFG_CASE_INSENSITIVE,
	};
	cyaml_err_t result;

	*data = NULL;
	result = cyaml_load_data((const uint8_t *)file->data, file->size, &config, schema, data,
				 NULL);
	if (!result && !complaint.cause[0])
		return *data ? 0 : xpmu_fail(-EINVAL, "%s: it is empty", file->name);
	if (result == CYAML_ERR_OOM && taken > (size_t)MAX_LOADED_MIB << 20)
		return xpmu_fail(-EFBIG, "%s: it expands to more than %d MiB", file->name,
				 MAX_LOADED_MIB);
	/* The only warning is that a second document was left out. */
	if (!result) {
		xpmu_yaml_free(schema, *data);
		*data = NULL;
		return xpmu_fail(-EINVAL, "%s: it has more than one YAML document", file->name);
	}
	return xpmu_fail(result == CYAML_ERR_OOM ? -ENOMEM : -EINVAL, "%s: %s%s%s", file->name,
			 complaint.cause[0] ? complaint.cause : cyaml_strerror(result),
			 complaint.place[0] ? ", " : "", complaint.place);
}

void xpmu_yaml_free(const cyaml_schema_value_t *schema, void *data)
{
	static const cyaml_config_t config = { .mem_fn = cyaml_mem };

	cyaml_free(&config, schema, data, 0);
}
