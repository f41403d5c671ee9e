// SPDX-License-Identifier: LGPL-2.1-or-later
/* From --catalog and --gpu to a catalog. */
#include <ctype.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "file.h"
#include "reader.h"
#include "userspace/lib/error.h"

/* What `xpmu stat` shows by default. */
static const char *const main_counters[] = {
	"gpu_active",	    "frag_active",	 "compute_active",
	"exec_core_active", "l2_ext_read_beats", "l2_ext_write_beats",
};

static const char *skip_punctuation(const char *text)
{
	while (*text && !isalnum((unsigned char)*text))
		text++;
	return text;
}

static const char *skip_brand(const char *name)
{
	static const char *const brands[] = { "arm", "mali", "immortalis" };

	for (size_t i = 0; i < XPMU_COUNT(brands); i++) {
		name = skip_punctuation(name);
		if (!strncasecmp(name, brands[i], strlen(brands[i])))
			name += strlen(brands[i]);
	}
	return skip_punctuation(name);
}

bool xpmu_catalog_same_gpu(const char *first, const char *second)
{
	first = skip_brand(first);
	second = skip_brand(second);
	while (*first && !strncasecmp(first, second, 1)) {
		first = skip_punctuation(first + 1);
		second = skip_punctuation(second + 1);
	}
	return !*first && !*second;
}

static int list_gpu(struct xpmu_catalog_search *search, const char *file, const char *gpu)
{
	if (!*skip_brand(gpu) || !xpmu_text_is_plain(gpu, XPMU_NAME_SIZE))
		return xpmu_fail(-EINVAL, "%s: '%.80s' is not the name of a GPU", file, gpu);
	if (search->nr_gpus == XPMU_CATALOG_MAX_GPUS)
		return xpmu_fail(-E2BIG, "%s: more than %d GPUs", file, XPMU_CATALOG_MAX_GPUS);
	for (unsigned int i = 0; i < search->nr_gpus; i++) {
		if (xpmu_catalog_same_gpu(search->gpus[i], gpu))
			return xpmu_fail(-EINVAL, "%s: %s has a catalog already", file, gpu);
	}
	search->gpus[search->nr_gpus] = strdup(gpu);
	return search->gpus[search->nr_gpus++] ? 0 : xpmu_no_memory();
}

int xpmu_catalog_offer(struct xpmu_catalog_search *search, const char *file, const char *gpu,
		       bool is_main_name)
{
	int error = is_main_name ? list_gpu(search, file, gpu) : 0;

	if (error)
		return error;
	if (!search->catalog || search->catalog->gpu ||
	    (search->gpu && !xpmu_catalog_same_gpu(search->gpu, gpu)))
		return 0;
	search->catalog->gpu = strdup(gpu);
	return search->catalog->gpu ? 1 : xpmu_no_memory();
}

static int search_folder(struct xpmu_catalog_search *search, const char *dir)
{
	int error = xpmu_catalog_search_database(search, dir);
	glob_t paths;

	if (error)
		return error < 0 ? error : 0;
	error = xpmu_file_list(dir, "*.[yY]{[aA],}[mM][lL]", &paths);
	if (!error && !paths.gl_pathc)
		error = xpmu_fail(-ENOENT,
				  "%s has no *.yaml catalog, and is not Arm's database, which is "
				  "specification/database in libGPUCounters",
				  dir);
	for (size_t i = 0; !error && i < paths.gl_pathc; i++)
		error = xpmu_catalog_search_file(search, paths.gl_pathv[i]);
	globfree(&paths);
	return error;
}

static int search_source(struct xpmu_catalog_search *search, const char *source)
{
	struct stat status;

	search->gpus = calloc(XPMU_CATALOG_MAX_GPUS + 1, sizeof(*search->gpus));
	if (!search->gpus)
		return xpmu_no_memory();
	if (!source)
		return xpmu_catalog_search_shipped(search, NULL);
	/* A shipped name wins over a file in the current folder, which "./NAME" reaches. */
	if (!strchr(source, '/')) {
		int error = xpmu_catalog_search_shipped(search, source);

		if (error || search->nr_gpus)
			return error;
	}
	if (!stat(source, &status))
		return S_ISDIR(status.st_mode) ? search_folder(search, source) :
						 xpmu_catalog_search_file(search, source);
	if (errno != ENOENT || strchr(source, '/'))
		return xpmu_fail(-errno, "%s: %m", source);
	return xpmu_fail(-ENOENT,
			 "'%s' is not a file, a folder or a shipped catalog (mali-g77, mali-g610); "
			 "for other GPUs, name the folder of Arm's database",
			 source);
}

static int check_choice(const struct xpmu_catalog_search *search, const char *source)
{
	char names[2 * XPMU_TEXT_SIZE] = "";
	size_t length = 0;

	for (unsigned int i = 0; i < search->nr_gpus && length < sizeof(names); i++)
		length += snprintf(names + length, sizeof(names) - length, "%s%s", i ? ", " : "",
				   skip_brand(search->gpus[i]));
	if (!search->gpu && search->nr_catalogs > 1)
		return xpmu_fail(-ENOTUNIQ, "%s covers several GPUs; choose one with --gpu: %s",
				 source ?: "xpmu", names);
	if (!search->catalog->gpu)
		return xpmu_fail(-ENODEV, "%s has no catalog for %s, only for %s", source ?: "xpmu",
				 search->gpu ?: "this GPU", names);
	return 0;
}

static size_t rank_of(const struct xpmu_catalog_counter *counter)
{
	for (size_t i = 0; i < XPMU_COUNT(main_counters); i++) {
		if (!strcmp(counter->name, main_counters[i]))
			return i;
	}
	return (counter->block + 1) * XPMU_CATALOG_BLOCK_COUNTERS + counter->index;
}

static int compare_counters(const void *left, const void *right)
{
	return (int)rank_of(left) - (int)rank_of(right);
}

int xpmu_catalog_load(const char *source, const char *gpu, struct xpmu_catalog **catalog)
{
	struct xpmu_catalog_search search = { .gpu = gpu };
	int error;

	search.catalog = calloc(1, sizeof(*search.catalog));
	if (!search.catalog)
		return xpmu_no_memory();
	error = search_source(&search, source) ?: check_choice(&search, source);
	xpmu_catalog_free_gpus(search.gpus);
	if (!error && !search.catalog->counters)
		error = xpmu_fail(-EINVAL, "%s has no counters for %s", source ?: "xpmu",
				  search.catalog->gpu);
	if (error) {
		xpmu_catalog_free(search.catalog);
		return error;
	}
	*catalog = search.catalog;
	qsort(search.catalog->counters, search.catalog->nr_counters,
	      sizeof(*search.catalog->counters), compare_counters);
	return 0;
}

int xpmu_catalog_gpus(const char *source, char ***gpus)
{
	struct xpmu_catalog_search search = {};
	int error = search_source(&search, source);

	if (error)
		xpmu_catalog_free_gpus(search.gpus);
	else
		*gpus = search.gpus;
	return error;
}

void xpmu_catalog_free_gpus(char **gpus)
{
	for (char **gpu = gpus; gpu && *gpu; gpu++)
		free(*gpu);
	free(gpus);
}
