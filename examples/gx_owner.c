// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * usage: gx_owner FIFO [FRAMES_PER_SECOND]
 *
 * An owner of the GameCube's or Wii's command FIFO that draws nothing, and selects xpmu's metrics
 * until it is interrupted. It reaches the FIFO through a file, on which fsync() waits for the GPU.
 * A renderer takes between_frames() as it is, and supplies its own emit().
 */
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "uapi/xpmu_gx.h"

static volatile sig_atomic_t interrupted;

/* Returns once the GPU has executed the commands. */
static void emit(int fifo, const void *bytes, ssize_t size)
{
	/* These no-ops push the commands out of the 32-byte write-gather pipe. */
	static const char flush[32];

	if (write(fifo, bytes, size) != size ||
	    write(fifo, flush, sizeof(flush)) != sizeof(flush) || fsync(fifo))
		err(1, "cannot use the FIFO");
}

static void between_frames(int gx, int fifo, unsigned int flags)
{
	struct xpmu_gx_fetch fetch = { .flags = flags };

	if (ioctl(gx, XPMU_GX_IOC_FETCH, &fetch))
		err(1, "cannot fetch the selection");
	if (!fetch.size)
		return;
	emit(fifo, fetch.bytes, fetch.size);
	if (ioctl(gx, XPMU_GX_IOC_CONFIRM))
		err(1, "cannot confirm the selection");
}

static void interrupt(int number)
{
	interrupted = number;
}

int main(int argc, char **argv)
{
	char *end = "";
	long rate = argc == 3 ? strtol(argv[2], &end, 10) : 60;
	int gx, fifo;

	if (argc < 2 || argc > 3 || *end || rate < 2 || rate > 1000)
		errx(2, "usage: gx_owner FIFO [FRAMES_PER_SECOND, 2 to 1000]");
	signal(SIGINT, interrupt);
	signal(SIGTERM, interrupt);

	fifo = open(argv[1], O_WRONLY | O_CLOEXEC);
	if (fifo < 0)
		err(1, "%s", argv[1]);
	gx = open("/dev/xpmu_gx", O_RDWR | O_CLOEXEC);
	if (gx < 0)
		err(1, "/dev/xpmu_gx");

	while (!interrupted) {
		/* Here a renderer draws a frame, and waits for the GPU and the display. */
		usleep(1000000 / rate);
		between_frames(gx, fifo, 0);
	}
	between_frames(gx, fifo, XPMU_GX_FETCH_LAST);
	return 0;
}
