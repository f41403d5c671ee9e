// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the files that hold a module's debug information, and checks that they are of its build. */
#include <dlfcn.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <lzma.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <zlib.h>

#include "module.h"

#define SYSTEM_FOLDER "/usr/lib/debug"
#define MAX_MINI_BYTES (256U << 20)

/* Without O_NONBLOCK, a FIFO would hang before it could be refused. */
#define OPEN_FLAGS (O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)

/**
 * struct search
 * @module: for which it is.
 * @hex: the build id that the file must have; empty if it is known by @crc instead.
 * @link: the name that the file was given, or NULL.
 * @crc: of the whole file, if there is a @link.
 * @root_fd: under which to look now, or -1 for our own root.
 * @refused: the first file of another build, or empty.
 * @found: the result.
 */
struct search {
	struct symbols_module *module;
	char hex[2 * SYMBOLS_MAX_BUILD_ID + 1];
	const char *link;
	GElf_Word crc;
	int root_fd;
	char refused[PATH_MAX];
	struct elf_file *found;
};

static void write_hex(const __u8 *id, ssize_t size, char *hex)
{
	*hex = '\0';
	for (ssize_t i = 0; i < size && size <= SYMBOLS_MAX_BUILD_ID; i++)
		snprintf(hex + 2 * i, 3, "%02x", id[i]);
}

void symbols_read_build_id(Elf *elf, char *hex)
{
	const void *id = NULL;
	ssize_t size = dwelf_elf_gnu_build_id(elf, &id);

	write_hex(id, size, hex);
}

bool symbols_has_dwarf(Elf *elf)
{
	return symbols_section(elf, ".debug_info") || symbols_section(elf, ".zdebug_info");
}

void symbols_close_file(struct elf_file *file)
{
	if (!file->elf)
		return;
	elf_end(file->elf);
	close(file->fd);
	free(file->path);
	*file = (struct elf_file){};
}

static bool is_same_build(const struct search *search, Elf *elf)
{
	char hex[sizeof(search->hex)];
	const char *image;
	size_t size;

	if (*search->hex) {
		symbols_read_build_id(elf, hex);
		return !strcmp(hex, search->hex);
	}
	image = elf_rawfile(elf, &size);
	return search->link && image && crc32_z(0, (const Bytef *)image, size) == search->crc;
}

static bool is_same_file(int fd, const struct stat *other)
{
	struct stat own;

	return !fstat(fd, &own) && own.st_dev == other->st_dev && own.st_ino == other->st_ino;
}

/* A stripped copy does not, and must not end the search. */
static bool adds_something(Elf *elf, Elf *own)
{
	return symbols_has_dwarf(elf) || symbols_section(elf, ".debug_str") ||
	       (symbols_section(elf, ".symtab") && !symbols_section(own, ".symtab"));
}

/* Takes @fd over. */
static bool try_file(struct search *search, int fd, const char *path)
{
	const struct elf_file *own = &search->module->file;
	struct elf_file file = { .fd = fd };
	struct stat status;

	if (fd < 0)
		return false;
	if (!fstat(fd, &status) && S_ISREG(status.st_mode) && !is_same_file(own->fd, &status))
		file.elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	if (!file.elf) {
		close(fd);
		return false;
	}

	if (!symbols_is_aligned(file.elf)) {
		symbols_notice(search->module, "%s was refused, since it is damaged", path);
	} else if (adds_something(file.elf, own->elf)) {
		if (is_same_build(search, file.elf))
			file.path = strdup(path);
		else if (!*search->refused)
			snprintf(search->refused, sizeof(search->refused), "%s", path);
	}
	if (file.path)
		*search->found = file;
	else
		symbols_close_file(&file);
	return search->found->elf;
}

static __attribute__((format(printf, 2, 3))) bool try_path(struct search *search,
							   const char *format, ...)
{
	/* An absolute link in a container leads to that container's file. */
	struct open_how how = { .flags = OPEN_FLAGS, .resolve = RESOLVE_IN_ROOT };
	char path[PATH_MAX];
	va_list arguments;
	int length;

	va_start(arguments, format);
	length = vsnprintf(path, sizeof(path), format, arguments);
	va_end(arguments);
	if (length < 0 || length >= PATH_MAX)
		return false;
	if (search->root_fd < 0)
		return try_file(search, open(path, OPEN_FLAGS), path);
	return try_file(search, (int)syscall(SYS_openat2, search->root_fd, path, &how, sizeof(how)),
			path);
}

static bool try_build_id(struct search *search, const char *folder)
{
	return *search->hex &&
	       try_path(search, "%s/.build-id/%.2s/%s.debug", folder, search->hex, search->hex + 2);
}

static int folder_length(const char *path)
{
	return (int)(basename(path) - path);
}

/* The places where GDB looks. */
static bool try_usual_places(struct search *search)
{
	const char *path = search->module->info.path, *link = search->link;
	int length = folder_length(path);

	return try_build_id(search, SYSTEM_FOLDER) ||
	       (link && (try_path(search, "%.*s%s", length, path, link) ||
			 try_path(search, "%.*s.debug/%s", length, path, link) ||
			 try_path(search, SYSTEM_FOLDER "%.*s%s", length, path, link)));
}

static bool try_folder(struct search *search, const char *folder)
{
	const char *path = search->module->info.path, *link = search->link;

	return try_build_id(search, folder) ||
	       (link && (try_path(search, "%s/%s", folder, link) ||
			 try_path(search, "%s/%.*s%s", folder, folder_length(path), path, link))) ||
	       try_path(search, "%s/%s.debug", folder, basename(path)) ||
	       try_path(search, "%s/%s", folder, basename(path));
}

/* The client is loaded only now, since it brings libcurl and dozens of other libraries. */
static bool try_debuginfod(struct search *search)
{
	int (*find)(void *client, const char *id, int id_size, char **path);
	const char *urls = getenv("DEBUGINFOD_URLS");
	void *(*begin)(void), (*end)(void *client);
	void *library, *client;
	char *path = NULL;
	bool found;
	int fd;

	if (!*search->hex || !urls || !*urls)
		return false;
	library = dlopen("libdebuginfod.so.1", RTLD_LAZY);
	if (!library) {
		symbols_notice(search->module, "DEBUGINFOD_URLS is not used: %s", dlerror());
		return false;
	}
	begin = dlsym(library, "debuginfod_begin");
	find = dlsym(library, "debuginfod_find_debuginfo");
	end = dlsym(library, "debuginfod_end");
	client = begin && find && end ? begin() : NULL;
	if (!client)
		return false;

	/* With no size, the id is hexadecimal. */
	fd = find(client, search->hex, 0, &path);
	end(client);
	if (fd >= 0)
		fcntl(fd, F_SETFD, FD_CLOEXEC);
	else if (fd != -ENOENT)
		symbols_notice(search->module, "debuginfod failed: %s", strerror(-fd));
	found = try_file(search, fd, path);
	free(path);
	return found;
}

/* @beside is where the file that names the wanted one lies, if that name is a path. */
static bool try_local_files(struct search *search, const char *beside)
{
	for (char **folder = search->module->paths; *folder; folder++) {
		if (beside ? try_build_id(search, *folder) : try_folder(search, *folder))
			return true;
	}
	if (!beside)
		return try_usual_places(search);
	return try_build_id(search, SYSTEM_FOLDER) ||
	       try_path(search, "%.*s%s", *search->link == '/' ? 0 : folder_length(beside), beside,
			search->link);
}

static void seek(struct search *search, const char *beside)
{
	search->root_fd = -1;
	if (try_local_files(search, beside))
		return;
	search->root_fd = search->module->root_fd;
	if ((search->root_fd >= 0 && try_local_files(search, beside)) || try_debuginfod(search) ||
	    !*search->refused)
		return;

	if (*search->hex || search->link)
		symbols_notice(search->module, "%s was refused, since it is of another build",
			       search->refused);
	else
		symbols_notice(search->module,
			       "%s was refused: there is no build id or debug link to check it by",
			       search->refused);
}

void symbols_seek_debug_file(struct symbols_module *module)
{
	struct search search = { .module = module, .found = &module->debug };

	if (module->sought_debug)
		return;
	module->sought_debug = true;
	memcpy(search.hex, module->build_id, sizeof(search.hex));
	search.link = dwelf_elf_gnu_debuglink(module->file.elf, &search.crc);
	if (search.link && strchr(search.link, '/'))
		search.link = NULL;
	seek(&search, NULL);
}

void symbols_seek_common_file(struct symbols_module *module, Dwarf *dwarf,
			      const struct elf_file *from, struct elf_file *found)
{
	struct search search = { .module = module, .found = found };
	const void *id = NULL;
	ssize_t size = dwelf_dwarf_gnu_debugaltlink(dwarf, &search.link, &id);

	write_hex(id, size, search.hex);
	if (*search.hex)
		seek(&search, from->path);
}

void symbols_open_mini(struct symbols_module *module)
{
	Elf_Scn *section = symbols_section(module->file.elf, ".gnu_debugdata");
	const Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
	uint64_t memory = MAX_MINI_BYTES;
	size_t taken = 0, size = 0;

	/* Only the pages that are written take memory. */
	module->mini_image = data && data->d_buf ? malloc(MAX_MINI_BYTES) : NULL;
	if (!module->mini_image)
		return;
	if (lzma_stream_buffer_decode(&memory, 0, NULL, data->d_buf, &taken, data->d_size,
				      (uint8_t *)module->mini_image, &size,
				      MAX_MINI_BYTES) == LZMA_OK)
		module->mini = elf_memory(module->mini_image, size);
	if (module->mini && symbols_is_aligned(module->mini))
		return;
	elf_end(module->mini);
	module->mini = NULL;
	symbols_notice(module, "its MiniDebugInfo cannot be unpacked");
}
