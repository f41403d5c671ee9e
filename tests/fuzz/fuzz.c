// SPDX-License-Identifier: GPL-2.0-or-later
/* Runs the target that FUZZ_TARGET names. */
#include <err.h>
#include <fcntl.h>
#include <locale.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "fuzz.h"
#include "userspace/lib/error.h"

static const struct target {
	const char *name;
	void (*run)(const __u8 *data, size_t size);
} targets[] = {
#define TARGET(name) { #name, fuzz_##name },
#include "targets.h" // NOLINT(readability-duplicate-include)
};

static const struct target *target;

__u64 take_number(struct input *input, size_t size)
{
	__u64 number = 0;

	size = MIN(size, input->size);
	memcpy(&number, input->data, size);
	input->data += size;
	input->size -= size;
	return number;
}

__u64 take_value(struct input *input)
{
	unsigned int choice = take_number(input, 1);

	switch (choice % 4) {
	case 0:
		return choice / 4;
	case 1:
		return (1ULL << choice / 4) - take_number(input, 1) % 2;
	case 2:
		return -(__u64)(choice / 4);
	default:
		return take_number(input, 1 + choice / 4 % 8);
	}
}

struct input take_part(struct input *input)
{
	const __u8 *end = memchr(input->data, '\f', input->size);
	struct input part = { input->data, end ? (size_t)(end - input->data) : input->size };

	input->data += part.size + !!end;
	input->size -= part.size + !!end;
	return part;
}

char *text_of(const __u8 *data, size_t size)
{
	char *text = strndup((const char *)data, size);

	assert(text);
	return text;
}

const char *write_file(const char *path, const void *data, size_t size)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

	if (fd < 0 || write(fd, data, size) != (ssize_t)size)
		err(EXIT_FAILURE, "%s", path);
	close(fd);
	return path;
}

bool succeeds(int result)
{
	assert(result >= 0 || xpmu_error()[0]);
	return result >= 0;
}

int LLVMFuzzerInitialize(int *argc __attribute__((unused)), char ***argv __attribute__((unused)))
{
	const char *name = getenv("FUZZ_TARGET") ?: "";

	setlocale(LC_CTYPE, "C.UTF-8");
	for (target = targets; target < targets + XPMU_COUNT(targets); target++) {
		if (!strcmp(name, target->name))
			return 0;
	}
	errx(EXIT_FAILURE, "FUZZ_TARGET must be one of tests/fuzz/targets.h");
}

int LLVMFuzzerTestOneInput(const __u8 *data, size_t size)
{
	xpmu_set_error("%s", "");
	target->run(data, size);
	return 0;
}
