// SPDX-License-Identifier: GPL-2.0-or-later
/* Submits 3n modulo 7 fenced jobs to virtio-gpu in frame n, and changes CPU in the middle of each. */
#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <libdrm/virtgpu_drm.h>
#include <xpmu.h>

static void submit(int gpu)
{
	/* An empty virgl command. */
	__u32 command = 0;
	struct drm_virtgpu_execbuffer job = { .flags = VIRTGPU_EXECBUF_FENCE_FD_OUT,
					      .size = sizeof(command),
					      .command = (unsigned long)&command };

	if (ioctl(gpu, DRM_IOCTL_VIRTGPU_EXECBUFFER, &job))
		err(EXIT_FAILURE, "cannot submit a job");
	poll(&(struct pollfd){ job.fence_fd, POLLIN, 0 }, 1, -1);
	close(job.fence_fd);
}

static void move_to(long cpu)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus))
		err(EXIT_FAILURE, "cannot move to CPU %ld", cpu);
}

static __attribute__((noipa)) int render_frame(int gpu, int frame)
{
	int nr_jobs = 3 * frame % 7;

	for (int i = 0; i < nr_jobs; i++) {
		if (i == nr_jobs / 2)
			move_to((sched_getcpu() + 1) % sysconf(_SC_NPROCESSORS_ONLN));
		submit(gpu);
	}
	return nr_jobs;
}

int main(int argc, char **argv)
{
	int gpu = open("/dev/dri/renderD128", O_RDWR | O_CLOEXEC);
	long nr_frames = argc > 1 ? strtol(argv[1], NULL, 10) : 0;

	if (gpu < 0)
		err(EXIT_FAILURE, "cannot open the GPU");
	submit(gpu);
	xpmu_mark_frame(NULL);
	for (int frame = 0; frame < nr_frames; frame++) {
		xpmu_mark_begin("render");
		render_frame(gpu, frame);
		xpmu_mark_end();
		/* One more that is in the frame, and in no bracket. */
		submit(gpu);
		xpmu_mark_frame(NULL);
	}
	return EXIT_SUCCESS;
}
