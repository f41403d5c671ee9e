// SPDX-License-Identifier: GPL-2.0-or-later
/* Gives fake_fail() its effect, since no file on a tmpfs fails with an error of one's choice. */
#include <stdlib.h>

#include "fake_sysfs.h"

ssize_t __real_read(int fd, void *data, size_t size);
ssize_t __wrap_read(int fd, void *data, size_t size);

ssize_t __wrap_read(int fd, void *data, size_t size)
{
	char text[sizeof(FAKE_ERROR_MARK) + 4] = "";

	if (pread(fd, text, sizeof(text) - 1, 0) <= 0 ||
	    strncmp(text, FAKE_ERROR_MARK, strlen(FAKE_ERROR_MARK)))
		return __real_read(fd, data, size);
	errno = strtol(text + strlen(FAKE_ERROR_MARK), NULL, 10);
	return -1;
}
