// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The CPU time of an fdinfo refresh, beside that of a plain search of the real /proc. A terminal
 * stands in for the GPU's node, so neither side pays for a driver's statistics.
 */
#include <dirent.h>
#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "tests/support/fake_sysfs.h"
#include "userspace/lib/providers/fdinfo_clients.h"

#define PROCESSES 2000
#define CLIENTS 20
#define DESCRIPTORS 8
#define ROUNDS 10
#define REFRESHES (ROUNDS * XPMU_HOLDERS_SWEEP_STEPS)

static struct fake_card card;
static dev_t node_number;

static double cpu_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

static int open_node(void)
{
	int fd = open(card.node, O_RDWR | O_NOCTTY);

	if (fd < 0)
		err(EXIT_FAILURE, "%s", card.node);
	return fd;
}

/* Each process sleeps until this one ends. */
static void start_processes(void)
{
	int life[2], ready[2];
	char byte = 0;

	if (pipe(life) || pipe(ready))
		err(EXIT_FAILURE, "pipe");
	for (int i = 0; i < PROCESSES; i++) {
		pid_t pid = fork();

		if (pid < 0)
			err(EXIT_FAILURE, "fork");
		if (pid)
			continue;
		dup2(life[0], 0);
		dup2(ready[1], 1);
		closefrom(2);
		for (int fd = 2; fd < DESCRIPTORS; fd++)
			dup2(0, fd);
		if (i % (PROCESSES / CLIENTS) == 0)
			open_node();
		_exit(write(1, &byte, 1) != 1 || read(0, &byte, 1));
	}
	for (int i = 0; i < PROCESSES; i++) {
		if (read(ready[0], &byte, 1) != 1)
			err(EXIT_FAILURE, "read");
	}
}

static size_t scan_process(const char *pid)
{
	char path[PATH_MAX], text[4096];
	struct dirent *entry;
	struct stat file;
	size_t found = 0;
	DIR *dir;

	snprintf(path, sizeof(path), "/proc/%s/fd", pid);
	dir = opendir(path);
	if (!dir)
		return 0;
	while ((entry = readdir(dir))) {
		if (entry->d_name[0] == '.' || fstatat(dirfd(dir), entry->d_name, &file, 0) ||
		    !S_ISCHR(file.st_mode) || file.st_rdev != node_number)
			continue;
		snprintf(path, sizeof(path), "%s/fdinfo/%s", pid, entry->d_name);
		found += xpmu_sysfs_read("/proc", path, text, sizeof(text)) > 0;
	}
	closedir(dir);
	return found;
}

static size_t scan_everything(void)
{
	DIR *dir = opendir("/proc");
	struct dirent *entry;
	size_t found = 0;

	if (!dir)
		err(EXIT_FAILURE, "/proc");
	while ((entry = readdir(dir))) {
		if (entry->d_name[0] >= '1' && entry->d_name[0] <= '9')
			found += scan_process(entry->d_name);
	}
	closedir(dir);
	return found;
}

static void measure(const char *title, const struct xpmu_gpu *gpu, bool with_opens)
{
	struct xpmu_holders *search = xpmu_holders_new(gpu, 1);
	double scan_ms = 0, refresh_ms = 0, start_ms;
	static struct xpmu_clients clients;

	if (!search)
		errx(EXIT_FAILURE, "out of memory");
	xpmu_clients_init(&clients, search, gpu, 0, NULL);
	for (int i = 0; i < REFRESHES; i++) {
		if (with_opens)
			close(open_node());
		start_ms = cpu_ms();
		if (xpmu_clients_update(&clients) || clients.view.count < CLIENTS)
			errx(EXIT_FAILURE, "the refresh missed a client");
		refresh_ms += (cpu_ms() - start_ms) / REFRESHES;
		if (i % XPMU_HOLDERS_SWEEP_STEPS)
			continue;
		start_ms = cpu_ms();
		if (scan_everything() < CLIENTS)
			errx(EXIT_FAILURE, "the full scan missed a client");
		scan_ms += (cpu_ms() - start_ms) / ROUNDS;
	}
	printf("%-30s refresh %6.2f ms, full scan %6.2f ms: %4.1f%% (goal: at most 20%%)\n", title,
	       refresh_ms, scan_ms, 100 * refresh_ms / scan_ms);
	xpmu_clients_reset(&clients);
	xpmu_holders_put(search);
}

int main(void)
{
	int error = fake_machine_try();
	struct xpmu_gpu gpu;
	struct stat node;

	if (error) {
		printf("fdinfo: skipped: cannot make a mount namespace: %s\n", strerror(error));
		return EXIT_SUCCESS;
	}
	card = fake_card_add("0000:03:00.0", "amdgpu", "1002:73bf");
	if (stat(card.node, &node) || xpmu_gpu_identify(&gpu, card.dir))
		err(EXIT_FAILURE, "%s", card.node);
	node_number = node.st_rdev;
	start_processes();
	printf("fdinfo: %d more processes with %d descriptors each, %d of them clients; mean CPU time of %d refreshes, the first included\n",
	       PROCESSES, DESCRIPTORS, CLIENTS, REFRESHES);
	measure("no node is opened:", &gpu, false);
	measure("a node is opened each time:", &gpu, true);
	return EXIT_SUCCESS;
}
