// SPDX-License-Identifier: GPL-2.0-or-later
/* A recording that is killed, fills its disk or is read, at any of its writes. */
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "driver/model/env.h"
#include "tests/support/test.h"
#include "userspace/capture/file.h"
#include "userspace/capture/writer.h"

#define assert_ok(call) ck_assert_msg((call) == 0, "%s", xpmu_error())

/* Samples of noise that make a block of over half a page. */
#define PAGE_SAMPLES 700

static char folder[] = "/dev/shm/xpmu-faults.XXXXXX", path[64], log_path[64];

/* What the recording process tells the test. */
static struct {
	atomic_long nr_blocks;
	atomic_bool has_met_fault;
} * progress;

/* The write with this number, from the block with that one on, kills or finds the disk full. */
static long fatal_write, first_block;
static atomic_long nr_writes;
static bool disk_fills;

static bool is_full(bool grows)
{
	if (!fatal_write || progress->nr_blocks < first_block || ++nr_writes < fatal_write)
		return false;
	progress->has_met_fault = true;
	if (!disk_fills)
		raise(SIGKILL);
	return grows;
}

static ssize_t faulty_pwrite(int fd, const void *data, size_t size, off_t offset)
{
	if (!is_full(offset + (off_t)size > lseek(fd, 0, SEEK_END)))
		return pwrite(fd, data, size, offset);
	errno = ENOSPC;
	return -1;
}

int __real_posix_fallocate(int fd, off_t offset, off_t size); // NOLINT
int __wrap_posix_fallocate(int fd, off_t offset, off_t size) // NOLINT
{
	return is_full(true) ? ENOSPC : __real_posix_fallocate(fd, offset, size);
}

static void set_up(void)
{
	sqlite3_vfs *vfs = sqlite3_vfs_find("unix");

	ck_assert_ptr_nonnull(mkdtemp(folder));
	snprintf(path, sizeof(path), "%s/capture", folder);
	snprintf(log_path, sizeof(log_path), "%s/capture-wal", folder);
	progress = mmap(NULL, sizeof(*progress), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
			-1, 0);
	ck_assert_int_eq(vfs->xSetSystemCall(vfs,
					     vfs->xGetSystemCall(vfs, "pwrite") ? "pwrite" :
										  "pwrite64",
					     (sqlite3_syscall_ptr)faulty_pwrite),
			 SQLITE_OK);
}

static void tear_down(void)
{
	unlink(path);
	unlink(log_path);
	rmdir(folder);
}

static int write_block(struct capture_writer *writer, __u64 *end_ns, int nr_samples)
{
	struct xpmu_value value = { .counted = 1 };

	for (int i = 0; i < nr_samples; i++) {
		value.count = random() % (1 << 24);
		*end_ns += XPMU_NS_PER_US;
		capture_writer_add_sample(writer, *end_ns, 0, &value);
	}
	return capture_writer_end_block(writer, &value, &value);
}

static int record(long nr_blocks, int nr_samples)
{
	static const struct capture_counter counter = { .spec.name = "c" };
	static const struct xpmu_device_info device = { .name = "d" };
	struct capture_run run = {
		.kind = "counters", .period_ns = 100000, .nr_devices = 1, .nr_counters = 1
	};
	struct capture_writer *writer;
	__u64 end_ns = 0;
	int error = capture_writer_create(path, true, &writer) ?:
			    capture_writer_describe(writer, &run, &device, &counter, NULL);

	if (error)
		return error;
	progress->nr_blocks = 0;
	error = capture_writer_keep(writer);
	while (!error && progress->nr_blocks < nr_blocks) {
		error = write_block(writer, &end_ns, nr_samples);
		progress->nr_blocks += !error;
	}
	if (!error && capture_writer_finish(writer, (struct capture_ending){}))
		error = -ENOSPC;
	else if (error)
		capture_writer_finish(writer, (struct capture_ending){ .failure = "full" });
	capture_writer_close(writer);
	return error;
}

static pid_t start(long nr_blocks, int nr_samples)
{
	pid_t child;

	unlink(path);
	progress->nr_blocks = -1;
	progress->has_met_fault = false;
	child = fork();
	if (!child)
		_exit(!!record(nr_blocks, nr_samples));
	return child;
}

static int count_sample(const struct capture_span *span, void *data)
{
	*(__u64 *)data += span->nr_samples;
	return 0;
}

/* Returns how many blocks the capture has. */
static long read_all(void)
{
	struct capture *capture;
	__u64 nr_samples = 0;
	long nr_blocks;

	assert_ok(capture_open(path, &capture));
	assert_ok(capture_walk(capture, CAPTURE_BLOCKS, count_sample, &nr_samples));
	ck_assert_uint_eq(nr_samples, capture->nr_samples);
	nr_blocks = (long)capture->ending.nr_blocks;
	capture_close(capture);
	return nr_blocks;
}

/* The first blocks share a leaf, overflow it, or fill it. Later, SQLite splits an inner page. */
START_TEST(no_commit_is_lost_at_any_write)
{
	static const struct {
		long first_block, nr_blocks;
		int nr_samples;
	} cases[] = { { 0, 5, 300 }, { 0, 3, 4000 }, { 526, 529, PAGE_SAMPLES } };

	disk_fills = _i % 2;
	first_block = cases[_i / 2].first_block;
	do {
		fatal_write += first_block ? 2 : 1;
		waitpid(start(cases[_i / 2].nr_blocks, cases[_i / 2].nr_samples), NULL, 0);
		ck_assert_int_ge(read_all(), progress->nr_blocks);
	} while (progress->has_met_fault);
	ck_assert_int_gt(fatal_write, 10);
	ck_assert_int_eq(progress->nr_blocks, cases[_i / 2].nr_blocks);
	ck_assert_int_ne(access(log_path, F_OK), 0);
}
END_TEST

START_TEST(a_running_recording_can_be_read)
{
	pid_t child = start(1500, PAGE_SAMPLES);

	while (progress->nr_blocks < 1)
		usleep(1000);
	do {
		read_all();
	} while (!waitpid(child, NULL, WNOHANG));
	ck_assert_int_eq(read_all(), 1500);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("capture faults");
	TCase *tcase = tcase_create("faults");

	tcase_set_timeout(tcase, 120);
	tcase_add_unchecked_fixture(tcase, set_up, tear_down);
	tcase_add_loop_test(tcase, no_commit_is_lost_at_any_write, 0, 6);
	tcase_add_test(tcase, a_running_recording_can_be_read);
	suite_add_tcase(suite, tcase);
	return suite;
}
