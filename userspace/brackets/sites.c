// SPDX-License-Identifier: GPL-2.0-or-later
#include <fnmatch.h>
#include <limits.h>
#include <sys/stat.h>
#include <utlist.h>

#include "family.h"
#include "sites.h"
#include "userspace/hooks/maps.h"
#include "userspace/lib/hash.h"

/* Each probe takes the kernel tens of milliseconds to remove. */
#define MAX_MATCHES 64

struct file_key {
	__u64 device;
	__u64 inode;
};

/**
 * struct sites_file
 * @hh: by @key.
 * @by_mapping: by @mapped_key, once that is set.
 * @key: as stat() gives it.
 * @mapped_key: as mappings give it, which need not be the same. It saves opening the file again.
 * @fd: keeps the keys from being used again.
 * @tried: a bit for each pattern that was looked for.
 * @path: as a process knows it.
 */
struct sites_file {
	UT_hash_handle hh;
	UT_hash_handle by_mapping;
	struct file_key key;
	struct file_key mapped_key;
	int fd;
	__u64 tried;
	char path[];
};

static int find_pattern(const struct sites *sites, const char *text)
{
	for (int i = 0; i < SITES_MAX_PATTERNS; i++) {
		const char *known = sites->patterns[i].text;

		if (text ? known && !strcmp(known, text) : !known)
			return i;
	}
	return -1;
}

/* The first colon that stands alone, as those of a C++ name do not; or NULL. */
static const char *find_separator(const char *pattern)
{
	for (const char *at = pattern; *at && *at != '[' && *at != '('; at++) {
		if (at[0] == ':' && at[1] != ':')
			return at;
		at += at[0] == ':';
	}
	return NULL;
}

static const char *function_of(const char *pattern)
{
	const char *separator = find_separator(pattern);

	return separator ? separator + 1 : pattern;
}

/* A module is a glob of a path or a file name. "libGL" and "libGL.so" also name libGL.so.1.7.0. */
static bool is_in_module(const char *pattern, const char *path)
{
	const char *separator = find_separator(pattern);
	char module[PATH_MAX];
	int length;

	if (!separator)
		return true;
	length = snprintf(module, sizeof(module), "%.*s.*", (int)(separator - pattern), pattern);
	if (length >= (int)sizeof(module))
		return false;
	if (!strchr(module, '/'))
		path = basename(path);
	if (!fnmatch(module, path, 0))
		return true;
	module[separator - pattern] = '\0';
	return !fnmatch(module, path, 0);
}

int sites_add(struct sites *sites, const char *pattern)
{
	int index = find_pattern(sites, NULL), error;
	struct probes *probes;

	if (!function_of(pattern)[0] || find_separator(pattern) == pattern)
		return xpmu_fail(-EINVAL, "'%s' is neither FUNCTION nor MODULE:FUNCTION", pattern);
	if (find_pattern(sites, pattern) >= 0)
		return xpmu_fail(-EEXIST, "there is a bracket on %s already", pattern);
	if (index < 0)
		return xpmu_fail(-E2BIG, "a recording has at most %d patterns at a time",
				 SITES_MAX_PATTERNS);
	if (!sites->probes) {
		error = probes_open(sites->root, sites->columns, &probes);
		if (error)
			return error;
		__atomic_store_n(&sites->probes, probes, __ATOMIC_RELEASE);
	}
	sites->patterns[index] = (struct sites_pattern){ .text = strdup(pattern) };
	return sites->patterns[index].text ? index : xpmu_no_memory();
}

static void retire_function(struct sites *sites, struct sites_function *function)
{
	probes_retire(sites->probes, function->number);
	DL_DELETE(sites->functions, function);
	LL_PREPEND(sites->retired, function);
}

void sites_clear_retired(struct sites *sites)
{
	while (sites->retired) {
		struct sites_function *function = sites->retired;

		sites->retired = function->next;
		probes_detach(sites->probes, function->number);
		free(function->name);
		free(function);
	}
}

int sites_remove(struct sites *sites, const char *pattern)
{
	int index = find_pattern(sites, pattern);

	if (index < 0)
		return xpmu_fail(-ENOENT, "there is no bracket on %s; see `xpmu bracket list`",
				 pattern);
	for (struct sites_function *function = sites->functions, *next; function; function = next) {
		next = function->next;
		function->patterns &= ~(1ULL << index);
		if (!function->patterns)
			retire_function(sites, function);
	}
	for (struct sites_file *file = sites->files; file; file = file->hh.next)
		file->tried &= ~(1ULL << index);
	free(sites->patterns[index].text);
	sites->patterns[index].text = NULL;
	return 0;
}

static int probe(struct sites *sites, const struct sites_file *file, struct symbols_module *module,
		 size_t index, int pattern)
{
	struct sites_function *function = sites->functions;
	int number;

	while (function && (function->file != file || function->index != index))
		function = function->next;
	if (function) {
		function->patterns |= 1ULL << pattern;
		return 0;
	}
	function = malloc(sizeof(*function));
	number = function ? probes_attach(sites->probes, file->fd, module, index) :
			    xpmu_no_memory();
	if (number < 0) {
		free(function);
		return number;
	}
	*function = (struct sites_function){ .file = file,
					     .index = index,
					     .patterns = 1ULL << pattern,
					     .number = number,
					     .name = symbols_display_name(module, index),
					     .module = file->path };
	DL_APPEND(sites->functions, function);
	return 0;
}

static int complain(const struct sites *sites, const struct sites_file *file, int error)
{
	xpmu_set_error("%s: %s", file->path, xpmu_error());
	sites->warn(xpmu_error());
	return error;
}

static int apply(struct sites *sites, const struct sites_file *file, struct symbols_module *module,
		 int pattern)
{
	const struct symbols_info *info = symbols_info(module);
	const char *name = function_of(sites->patterns[pattern].text);
	size_t matches[MAX_MATCHES], count = 0;
	int result = 0;

	for (size_t i = 0; i < info->nr_functions; i++) {
		if (info->functions[i].is_fragment || !symbols_matches(module, i, name))
			continue;
		sites->patterns[pattern].is_found = true;
		if (count == MAX_MATCHES)
			return complain(sites, file,
					xpmu_fail(-E2BIG, "%s names over %d functions; narrow it",
						  name, MAX_MATCHES));
		matches[count++] = i;
	}
	for (size_t i = 0; i < count; i++) {
		int error = probe(sites, file, module, matches[i], pattern);

		if (error)
			result = complain(sites, file, error);
	}
	return result;
}

/* A file without symbols, such as a script or a JIT's memory, is simply no match. */
static int search(struct sites *sites, struct sites_file *file, const char *root)
{
	const struct symbols_options options = { .root = root };
	struct symbols_module *module = NULL;
	__u64 wanted = 0;
	int result = 0;

	for (int i = 0; i < SITES_MAX_PATTERNS; i++) {
		const char *pattern = sites->patterns[i].text;

		if (!pattern || (file->tried >> i & 1))
			continue;
		file->tried |= 1ULL << i;
		wanted |= (__u64)is_in_module(pattern, file->path) << i;
	}
	/* The layers for frames have the names of the functions that they wrap. */
	if (!wanted || strstr(file->path, "/lib/xpmu/libxpmu-") ||
	    symbols_open(fcntl(file->fd, F_DUPFD_CLOEXEC, 0), file->path, &options, &module))
		return 0;
	for (int i = 0; i < SITES_MAX_PATTERNS; i++) {
		if (wanted >> i & 1)
			result = apply(sites, file, module, i) ?: result;
	}
	symbols_close(module);
	return result;
}

static void close_file(struct sites_file *file)
{
	close(file->fd);
	free(file);
}

/* Takes @fd over. NULL if that is an error. */
static struct sites_file *get_file(struct sites *sites, int fd, const char *path)
{
	struct sites_file *file;
	struct file_key key;
	struct stat status;

	if (fd < 0)
		return NULL;
	fstat(fd, &status);
	key = (struct file_key){ status.st_dev, status.st_ino };
	/* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): the key is set. */
	HASH_FIND(hh, sites->files, &key, sizeof(key), file);
	if (file) {
		close(fd);
		return file;
	}
	file = calloc(1, sizeof(*file) + strlen(path) + 1);
	if (!file) {
		close(fd);
		return NULL;
	}
	file->key = key;
	file->fd = fd;
	memcpy(file->path, path, strlen(path) + 1);
	if (xpmu_hash_add(sites->files, file, &file->key, sizeof(key)))
		return file;
	close_file(file);
	return NULL;
}

static int scan_mapping(struct sites *sites, const struct maps *maps, const struct mapping *mapping)
{
	struct file_key key = { mapping->device, mapping->inode };
	struct sites_file *file;
	char root[64];

	/* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): the key is set. */
	HASH_FIND(by_mapping, sites->mapped_files, &key, sizeof(key), file);
	/* Subvolumes of btrfs share a device here, and repeat their inodes. */
	if (!file || strcmp(file->path, mapping->path) != 0)
		file = get_file(sites, maps_open(maps, mapping), mapping->path);
	if (!file)
		return 0;
	if (!file->mapped_key.inode) {
		file->mapped_key = key;
		HASH_ADD(by_mapping, sites->mapped_files, mapped_key, sizeof(key), file);
	}
	snprintf(root, sizeof(root), "/proc/%d/root", maps->tid);
	return search(sites, file, root);
}

int sites_scan_file(struct sites *sites, const char *path)
{
	struct sites_file *file =
		get_file(sites, open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK), path);

	return file ? search(sites, file, NULL) : 0;
}

int sites_scan_process(struct sites *sites, pid_t pid)
{
	struct maps maps = {};
	size_t count = maps_read(pid, &maps) ? 0 : maps.count;
	int result = 0;

	for (size_t i = 0; i < count; i++) {
		const struct mapping *mapping = &maps.items[i];

		if (mapping->is_code && mapping->inode)
			result = scan_mapping(sites, &maps, mapping) ?: result;
	}
	maps_free(&maps);
	return result;
}

struct family_scan {
	struct sites *sites;
	int result;
};

static void scan_member(pid_t pid, void *data)
{
	struct family_scan *family = data;

	family->result = sites_scan_process(family->sites, pid) ?: family->result;
}

int sites_scan_family(struct sites *sites)
{
	struct family_scan family = { .sites = sites };

	for (int i = 0; i < SITES_MAX_PATTERNS; i++) {
		if (sites->patterns[i].text) {
			family_visit(sites->root, scan_member, &family);
			break;
		}
	}
	return family.result;
}

void sites_free(struct sites *sites)
{
	while (sites->functions)
		retire_function(sites, sites->functions);
	sites_clear_retired(sites);
	probes_close(sites->probes);
	for (int i = 0; i < SITES_MAX_PATTERNS; i++)
		free(sites->patterns[i].text);
	HASH_CLEAR(by_mapping, sites->mapped_files);
	xpmu_hash_free(sites->files, close_file);
}
