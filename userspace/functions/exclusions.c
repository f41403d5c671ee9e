// SPDX-License-Identifier: GPL-2.0-or-later
/* The text of an exclusion list, and the user's own file of it. */
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xpmu.h>

#include "exclusions.h"
#include "userspace/lib/array.h"
#include "userspace/lib/config.h"
#include "userspace/lib/error.h"
#include "userspace/lib/hash.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"
#define FILE_NAME "exclusions.txt"

struct exclusion_key {
	size_t line;
	UT_hash_handle hh;
};

static size_t space_at(const char *text)
{
	if (!strncmp(text, NO_BREAK_SPACE, 2))
		return 2;
	if (!strncmp(text, BYTE_ORDER_MARK, 3))
		return 3;
	return *text == ' ' || *text == '\t';
}

static char *trim(char *text)
{
	char *end;

	while (space_at(text))
		text += space_at(text);
	end = text;
	for (char *next = text; *next; next += space_at(next) ?: 1) {
		if (!space_at(next))
			end = next + 1;
	}
	*end = '\0';
	return text;
}

/* A name can hold the sign too, as "{lambda()#1}" does. */
static char *find_comment(char *text)
{
	for (char *sign = strchr(text, '#'); sign; sign = strchr(sign + 1, '#')) {
		if (sign == text || sign[-1] == ' ' || sign[-1] == '\t')
			return sign;
	}
	return NULL;
}

/* The "!" that ends a module's name, and is neither C++'s operator nor a glob's negation. */
static char *find_separator(char *entry)
{
	char *mark = entry + strcspn(entry, "!:(<");

	while (*mark == '!' && mark > entry && mark[-1] == '[')
		mark += 1 + strcspn(mark + 1, "!:(<");
	if (*mark != '!' || (mark - entry >= 8 && !strncmp(mark - 8, "operator", 8)))
		return NULL;
	return mark;
}

static char *unquote(char *entry)
{
	size_t length = strlen(entry);

	if (length < 2 || (*entry != '"' && *entry != '\'') || entry[length - 1] != *entry)
		return entry;
	entry[length - 1] = '\0';
	return trim(entry + 1);
}

/* One block holds the text, a copy that is cut into parts, and the entry. Free it even on failure. */
static int parse(const char *text, struct exclusion *line)
{
	size_t size = strlen(text) + 1;
	char *parts, *comment, *separator, *entry;

	for (const char *next = text; *next; next++) {
		if ((unsigned char)*next < ' ' && *next != '\t')
			return xpmu_fail(-EINVAL, "an entry cannot hold a control character");
	}
	*line = (struct exclusion){ .text = malloc(3 * size), .comment = "" };
	if (!line->text)
		return xpmu_no_memory();
	memcpy(line->text, text, size);
	parts = trim(memcpy(line->text + size, text, size));
	comment = find_comment(parts);
	if (comment) {
		*comment = '\0';
		line->comment = trim(comment + 1);
	}

	parts = unquote(trim(parts));
	separator = find_separator(parts);
	line->function = separator ? trim(separator + 1) : parts;
	if (separator) {
		*separator = '\0';
		line->module = trim(parts);
	}
	entry = line->text + 2 * size;
	snprintf(entry, size, "%s%s%s", line->module ?: "", separator ? "!" : "", line->function);
	line->entry = entry;

	if (!strchr(entry, '\t') && (!line->module || (*line->module && *line->function)))
		return 0;
	return xpmu_fail(-EINVAL, "'%.200s' is neither FUNCTION nor MODULE!FUNCTION", text);
}

static struct exclusion_key *find(const struct exclusions *list, const char *entry)
{
	struct exclusion_key *key;

	HASH_FIND_STR(list->keys, entry, key);
	return key;
}

static int remember(struct exclusions *list, const char *entry)
{
	struct exclusion_key *key = malloc(sizeof(*key));

	if (!key || !xpmu_hash_add(list->keys, key, entry, strlen(entry))) {
		free(key);
		return xpmu_no_memory();
	}
	key->line = list->nr_lines - 1;
	list->nr_entries++;
	return 1;
}

static void truncate_list(struct exclusions *list, size_t nr_lines)
{
	while (list->nr_lines > nr_lines)
		free(list->lines[--list->nr_lines].text);
}

/* Returns 1 for a new entry, 0 for a line without one, or -EEXIST. */
static int append(struct exclusions *list, const char *text)
{
	struct exclusion *line = xpmu_append(list->lines, list->nr_lines);
	int result;

	if (!line)
		return xpmu_no_memory();
	result = parse(text, line);
	if (!result && *line->entry)
		result = find(list, line->entry) ? -EEXIST : remember(list, line->entry);
	if (result < 0)
		truncate_list(list, list->nr_lines - 1);
	return result;
}

void exclusions_free(struct exclusions *list)
{
	xpmu_hash_free(list->keys, free);
	truncate_list(list, 0);
	free(list->lines);
	*list = (struct exclusions){};
}

int exclusions_add(struct exclusions *list, const char *line)
{
	int result = append(list, line);

	if (!result)
		return xpmu_fail(-EINVAL, "'%s' names no function", line);
	return result == -EEXIST ? 0 : result;
}

/* The line stays, without its text, so that the others keep their numbers. */
int exclusions_remove(struct exclusions *list, const char *line)
{
	struct exclusion_key *key;
	struct exclusion parsed = {};
	int error = parse(line, &parsed);

	key = error ? NULL : find(list, parsed.entry);
	free(parsed.text);
	if (!key)
		return error;
	HASH_DEL(list->keys, key);
	free(list->lines[key->line].text);
	list->lines[key->line] = (struct exclusion){ .entry = "" };
	list->nr_entries--;
	free(key);
	return 1;
}

static int add_lines(struct exclusions *list, char *text, const char *path)
{
	size_t before = list->nr_entries, kept = list->nr_lines, number = 0;
	bool was_empty = !kept;

	if (!strncmp(text, BYTE_ORDER_MARK, 3))
		text += 3;
	while (*text) {
		size_t length = strcspn(text, "\r\n");
		char *next = text + length + !!text[length] + !strncmp(text + length, "\r\n", 2);
		int result;

		text[length] = '\0';
		number++;
		result = append(list, text);
		if (result < 0 && result != -EEXIST)
			return xpmu_fail(result, "%s:%zu: %s", path, number, xpmu_error());
		/* Importing a file again must not repeat its comments. */
		if (result == -EEXIST && !was_empty)
			truncate_list(list, kept);
		if (result)
			kept = list->nr_lines;
		text = next;
	}
	if (!was_empty)
		truncate_list(list, kept);
	return (int)(list->nr_entries - before);
}

static int read_stream(struct exclusions *list, FILE *in, const char *path)
{
	char *text = malloc(EXCLUSIONS_MAX_BYTES + 1);
	size_t size;
	int result;

	if (!text)
		return xpmu_no_memory();
	size = fread(text, 1, EXCLUSIONS_MAX_BYTES + 1, in);
	if (ferror(in)) {
		result = xpmu_fail(-EIO, "cannot read %s: %s", path, strerror(errno));
	} else if (memchr(text, '\0', size)) {
		result = xpmu_fail(-EINVAL, "%s is binary or UTF-16; save it as UTF-8 text", path);
	} else if (size > EXCLUSIONS_MAX_BYTES) {
		result = xpmu_fail(-EFBIG, "%s is larger than %d MiB", path,
				   EXCLUSIONS_MAX_BYTES >> 20);
	} else {
		text[size] = '\0';
		result = add_lines(list, text, path);
	}
	free(text);
	return result;
}

static int fail_on(const char *verb, const char *path)
{
	int error = errno;

	return xpmu_fail(-error, "cannot %s %s: %s", verb, path, strerror(error));
}

int exclusions_read(struct exclusions *list, const char *path)
{
	FILE *in;
	int result;

	if (!strcmp(path, "-"))
		return read_stream(list, stdin, "standard input");
	in = fopen(path, "re");
	if (!in)
		return fail_on("read", path);
	result = read_stream(list, in, path);
	fclose(in);
	return result;
}

void exclusions_print(const struct exclusions *list, FILE *out)
{
	for (size_t i = 0; i < list->nr_lines; i++) {
		if (list->lines[i].text)
			fprintf(out, "%s\n", list->lines[i].text);
	}
}

int exclusions_read_own(struct exclusions *list)
{
	char path[PATH_MAX];
	struct stat status;

	/* After su, the home may be another user's. */
	if (!xpmu_config_path(FILE_NAME, path) ||
	    (stat(path, &status) && (errno == ENOENT || errno == ENOTDIR || errno == EACCES)))
		return 0;
	return exclusions_read(list, path);
}

/* Returns a descriptor that holds the lock on the folder of @path. */
static int lock_folder(char *path)
{
	char *last = strrchr(path, '/');
	int fd;

	for (char *slash = path; slash != last && (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(path, 0700);
		*slash = '/';
	}
	*last = '\0';
	fd = open(last == path ? "/" : path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	*last = '/';
	if (fd < 0)
		return fail_on("open the folder of", path);
	if (flock(fd, LOCK_EX)) {
		int error = fail_on("lock the folder of", path);

		close(fd);
		return error;
	}
	return fd;
}

static int replace(const char *path, const struct exclusions *list)
{
	char temporary[PATH_MAX + sizeof(".new")];
	struct stat old;
	int error = 0;
	FILE *out;

	snprintf(temporary, sizeof(temporary), "%s.new", path);
	unlink(temporary);
	out = fopen(temporary, "wxe");
	if (!out)
		return fail_on("write", temporary);
	if (!stat(path, &old))
		fchmod(fileno(out), old.st_mode & 0777);
	exclusions_print(list, out);
	if (ftell(out) > EXCLUSIONS_MAX_BYTES)
		error = xpmu_fail(-EFBIG, "the list would be larger than %d MiB",
				  EXCLUSIONS_MAX_BYTES >> 20);
	else if (fflush(out) || ferror(out) || fsync(fileno(out)) || rename(temporary, path))
		error = fail_on("write", path);
	fclose(out);
	if (error)
		unlink(temporary);
	return error;
}

int exclusions_update_own(bool anew, int (*change)(struct exclusions *list, void *data), void *data)
{
	char named[PATH_MAX], resolved[PATH_MAX], *path;
	struct exclusions list = {};
	struct stat link;
	int lock, result;

	if (!xpmu_config_path(FILE_NAME, named))
		return xpmu_fail(-ENOENT, "set HOME or XDG_CONFIG_HOME, to say where the list is");
	/* It may be a link to a team's file. */
	path = realpath(named, resolved) ?: named;
	if (path == named && !lstat(named, &link) && S_ISLNK(link.st_mode))
		return xpmu_fail(-ENOENT, "%s is a link that leads nowhere; create its target",
				 named);
	lock = lock_folder(path);
	if (lock < 0)
		return lock;

	result = anew ? 0 : exclusions_read_own(&list);
	if (result >= 0)
		result = change(&list, data);
	if (result >= 0)
		result = replace(path, &list) ?: result;
	exclusions_free(&list);
	close(lock);
	return result;
}
