// SPDX-License-Identifier: GPL-2.0-or-later
#include <fnmatch.h>
#include <linux/filter.h>
#include <linux/netlink.h>
#include <sys/socket.h>
#include <unistd.h>

#include "driver/model/env.h"
#include "uevent.h"

#define KERNEL_GROUP 1
/* A summary line, and then up to 2,048 bytes of variables. */
#define EVENT_SIZE 8192
/* The first four bytes of "change@...". */
#define CHANGE_EVENT 0x6368616e

/* Variables that mark an event of a GPU or of one of its interfaces. */
static const char *const marks[] = {
	"SUBSYSTEM=drm",       "SUBSYSTEM=hwmon", "SUBSYSTEM=devfreq",
	"PCI_CLASS=3[0-9]???", "DEVNAME=mali*",	  "DRIVER=mali*",
};

int uevent_open(void)
{
	/* Batteries and displays report changes all day, and those are not worth waking for. */
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, CHANGE_EVENT, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, 0),
		BPF_STMT(BPF_RET | BPF_K, EVENT_SIZE),
	};
	struct sock_fprog filter = { XPMU_COUNT(code), code };
	struct sockaddr_nl address = { .nl_family = AF_NETLINK, .nl_groups = KERNEL_GROUP };
	int fd, error;

	fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, NETLINK_KOBJECT_UEVENT);
	if (fd < 0)
		return -errno;
	if (!setsockopt(fd, SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof(filter)) &&
	    !bind(fd, (struct sockaddr *)&address, sizeof(address)))
		return fd;
	error = -errno;
	close(fd);
	return error;
}

bool uevent_take(int fd)
{
	char event[EVENT_SIZE + 1];
	ssize_t length = recv(fd, event, EVENT_SIZE, 0);

	/* Events were dropped, and any of them may have mattered. */
	if (length < 0)
		return errno == ENOBUFS;
	event[length] = '\0';
	for (const char *variable = event; variable < event + length;
	     variable += strlen(variable) + 1) {
		for (size_t i = 0; i < XPMU_COUNT(marks); i++) {
			if (!fnmatch(marks[i], variable, 0))
				return true;
		}
	}
	return false;
}
