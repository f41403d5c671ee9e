// SPDX-License-Identifier: GPL-2.0-or-later
/* The capture format: what is written is read, and nothing else ever is. */
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/fake_gpu.h"
#include "tests/support/generated.h"
#include "tests/support/test.h"
#include "userspace/capture/matrix.h"
#include "userspace/capture/recorder.h"

#define assert_ok(call) ck_assert_msg((call) == 0, "%s", xpmu_error())

static char folder[] = "/tmp/xpmu-capture.XXXXXX", path[64];

static const struct recipe flawed = {
	.nr_counters = 5,
	.nr_samples = 1200,
	.period_ns = XPMU_NS_PER_MS,
	.noise = 0.1,
	.has_flaws = true,
};

static void make_folder(void)
{
	ck_assert_ptr_nonnull(mkdtemp(folder));
	snprintf(path, sizeof(path), "%s/capture", folder);
}

static void remove_folder(void)
{
	unlink(path);
	rmdir(folder);
}

/* A sum that any change in a capture's samples would move. */
struct digest {
	size_t nr_counters;
	__u64 nr_samples;
	__u64 first_count;
	__u64 hash;
};

static int add_to_digest(const struct capture_span *span, void *data)
{
	struct digest *digest = data;

	digest->nr_samples += span->nr_samples;
	digest->first_count += span->values[0].count;
	for (size_t i = 0; i < digest->nr_counters; i++)
		digest->hash = 31 * digest->hash + span->end_ns + span->values[i].status +
			       capture_bits_of(span->values[i].value);
	return 0;
}

/* Returns an error, or else checks that the samples, the blocks and the totals agree. */
static int read_all(struct digest *digest, struct capture_ending *ending)
{
	struct capture *capture;
	struct digest blocks = {};
	int error = capture_open(path, &capture);

	if (error)
		return error;
	*digest = (struct digest){ .nr_counters = capture->run.nr_counters };
	error = capture_walk(capture, CAPTURE_SAMPLES, add_to_digest, digest) ?:
			capture_walk(capture, CAPTURE_BLOCKS, add_to_digest, &blocks);
	if (!error && (digest->nr_samples != capture->nr_samples ||
		       digest->first_count != capture->totals[0].count ||
		       digest->first_count != blocks.first_count))
		ck_abort_msg("the samples, the blocks and the totals disagree");
	for (size_t i = 0; i < capture->run.nr_counters; i++) {
		for (const char *c = capture->counters[i].name; *c; c++)
			digest->hash = 31 * digest->hash + *c + capture->counters[i].spec.scale;
	}
	*ending = capture->ending;
	capture_close(capture);
	return error;
}

START_TEST(matrices_keep_every_word)
{
	static const __u64 edges[] = { 0, 1, 127, 128, 1ULL << 63, (1ULL << 63) - 1, ~0ULL };
	struct capture_matrix in = {}, out = {};
	struct capture_bytes packed;

	assert_ok(capture_matrix_init(&in, 50, 7) ?: capture_matrix_init(&out, 50, 7));
	srandom(1);
	for (in.nr_rows = 1; in.nr_rows <= 50; in.nr_rows++) {
		for (size_t i = 0; i < 7 * in.nr_rows; i++)
			in.words[i] = i % 7 ? edges[random() % 7] + (i % 7 > 3) * random() : ~0ULL;
		assert_ok(capture_matrix_pack(&in, &packed));
		ck_assert(capture_matrix_unpack(&out, in.nr_rows, packed));
		ck_assert_mem_eq(in.words, out.words, 7 * in.nr_rows * sizeof(__u64));
		if (in.nr_rows > 5) {
			ck_assert(!capture_matrix_unpack(&out, in.nr_rows + 1, packed));
			ck_assert(!capture_matrix_unpack(&out, in.nr_rows - 1, packed));
		}
	}
	capture_matrix_free(&in);
	capture_matrix_free(&out);
}
END_TEST

START_TEST(a_changed_byte_never_gives_other_values)
{
	struct digest whole, damaged;
	struct capture_ending ending;
	unsigned int refusals = 0;
	off_t size;
	int fd;

	assert_ok(generate_capture(path, &flawed) ?: read_all(&whole, &ending));
	fd = open(path, O_RDWR);
	size = lseek(fd, 0, SEEK_END);
	for (off_t at = 0; at < size; at += at % 4096 < 24 ? 1 : 41) {
		__u8 byte, other;

		ck_assert_int_eq(pread(fd, &byte, 1, at), 1);
		other = byte ^ 1 << at % 7;
		ck_assert_int_eq(pwrite(fd, &other, 1, at), 1);
		if (read_all(&damaged, &ending))
			refusals++;
		else
			ck_assert_msg(damaged.hash == whole.hash, "byte %ld went unnoticed", at);
		ck_assert_int_eq(pwrite(fd, &byte, 1, at), 1);
	}
	ck_assert_uint_gt(refusals, 300);
	for (size -= 1; size > 0; size -= 1021) {
		ck_assert_int_eq(ftruncate(fd, size), 0);
		ck_assert_int_eq(read_all(&damaged, &ending), -EBADMSG);
		ck_assert_ptr_nonnull(strstr(xpmu_error(), "truncated"));
	}
}
END_TEST

/* The right CRC over nonsense, as only a program can write it. */
START_TEST(a_malformed_block_is_refused)
{
	static const struct capture_counter counter = { .spec.name = "c" };
	static const struct xpmu_device_info device = { .name = "d" };
	struct capture_run run = {
		.kind = "counters", .period_ns = 1000, .nr_devices = 1, .nr_counters = 1
	};
	struct xpmu_value good = { .value = 1, .count = 1, .counted = 1 }, sample = good,
			  total = good;
	struct capture_counter stray = { .device = 1 };
	struct capture_ending ending;
	struct capture_writer *writer;
	struct digest digest;

	sample.status = _i == 0 ? XPMU_STATUS_GONE + 1 : 0;
	sample.counted = _i == 1 ? 2 : 1;
	total.status = _i == 2 ? 200 : 0;
	assert_ok(capture_writer_create(path, true, &writer));
	assert_ok(
		capture_writer_describe(writer, &run, &device, _i == 3 ? &stray : &counter, NULL));
	assert_ok(capture_writer_add_reason(writer, _i == 4, "why"));
	capture_writer_add_sample(writer, _i == 5 ? 3000 : 1000, 0, &sample);
	capture_writer_add_sample(writer, 2000, 0, &(struct xpmu_value){ .counted = 1 });
	assert_ok(capture_writer_end_block(writer, &good, &total) ?: capture_writer_keep(writer));
	capture_writer_close(writer);
	ck_assert_int_eq(read_all(&digest, &ending), _i < 6 ? -EBADMSG : 0);
}
END_TEST

static int note_statuses(const struct capture_span *span, void *data)
{
	*(__u32 *)data |= 1U << span->values[0].status;
	if (span->values[0].status == XPMU_STATUS_ASLEEP && !span->values[0].counted)
		ck_assert_double_nan(span->values[0].value);
	return 0;
}

static void record_for(struct capture_recorder *recorder, __u64 samples)
{
	int reads = fake_gpus[0].reads;

	for (samples += recorder->nr_samples;
	     recorder->nr_samples < samples || fake_gpus[0].reads < reads + 5;) {
		usleep(1000);
		assert_ok(capture_recorder_update(recorder));
	}
}

static void start_recording(struct capture_recorder *recorder, const char *names, __u64 period_ns)
{
	struct xpmu_session_options options = { .size = sizeof(options), .period_ns = period_ns };
	struct xpmu_selection *selection;

	assert_ok(xpmu_selection_new(fake_context(XPMU_CONTEXT_NO_MODULE), &selection));
	assert_ok(xpmu_selection_parse(selection, names));
	assert_ok(capture_writer_create(path, true, &recorder->writer));
	assert_ok(capture_recorder_start(recorder, selection, options,
					 (char *[]){ "a", "it's", "", NULL }));
	assert_ok(capture_writer_keep(recorder->writer));
	xpmu_selection_free(selection);
}

static struct capture *stop_recording(struct capture_recorder *recorder)
{
	struct capture_ending ending;
	struct capture *capture;
	struct digest digest;

	assert_ok(capture_recorder_stop(recorder));
	assert_ok(capture_writer_finish(recorder->writer, (struct capture_ending){}));
	capture_recorder_close(recorder);
	assert_ok(read_all(&digest, &ending));
	assert_ok(capture_open(path, &capture));
	return capture;
}

START_TEST(the_last_part_of_a_period_counts)
{
	struct capture_recorder recorder = {};
	struct capture *capture;

	fake_gpus[0].raw[FAKE_CLOCK] = 700;
	start_recording(&recorder, "sim_0.jobs,sim_0.clock,sim_2.jobs", 1000 * XPMU_NS_PER_S);
	fake_gpus[0].raw[FAKE_JOBS] += (1ULL << 53) + 1;
	capture = stop_recording(&recorder);
	ck_assert_uint_eq(capture->nr_samples, 1);
	ck_assert_uint_eq(capture->totals[0].count, (1ULL << 53) + 1);
	ck_assert_uint_eq(capture->totals[1].count, 700);
	ck_assert_double_nan(capture->totals[2].value);
	ck_assert_uint_eq(capture->totals[2].status, XPMU_STATUS_BLOCKED);
	ck_assert_ptr_nonnull(strstr(capture->counters[2].reason, "allowlist"));
	ck_assert_str_eq(capture->run.command, "a 'it'\\''s' ''");
	ck_assert_uint_eq(capture->run.nr_devices, 2);
	ck_assert(capture->simulated);
	ck_assert_str_eq(capture->ending.failure, "");
}
END_TEST

START_TEST(sleep_is_a_gap_and_lost_samples_lose_no_counts)
{
	struct capture_recorder recorder = {};
	struct capture *capture;
	__u32 statuses = 0;

	fake_gpus[0].refresh_ns = 2 * XPMU_NS_PER_MS;
	start_recording(&recorder, "sim_0.jobs", XPMU_NS_PER_MS);
	fake_gpus[0].raw[FAKE_JOBS] += 5;
	record_for(&recorder, 20);
	fake_gpus[0].status = XPMU_STATUS_ASLEEP;
	record_for(&recorder, 20);
	fake_gpus[0].status = XPMU_STATUS_EXACT;
	record_for(&recorder, 20);
	/* Nobody drains the ring, which holds 2048. */
	while (xpmu_session_lost(recorder.session) < recorder.lost + 100)
		usleep(1000);
	fake_gpus[0].raw[FAKE_JOBS] += 7;
	capture = stop_recording(&recorder);
	assert_ok(capture_walk(capture, CAPTURE_SAMPLES, note_statuses, &statuses));
	ck_assert(statuses & 1U << XPMU_STATUS_ASLEEP);
	ck_assert_uint_eq(capture->totals[0].count, 12);
	ck_assert_uint_ge(capture->lost, 99);
}
END_TEST

START_TEST(the_next_run_removes_what_a_killed_one_left)
{
	char temporary[80];

	snprintf(temporary, sizeof(temporary), "%s.xpmu-tmp", path);
	assert_ok(generate_capture(path, &flawed));
	ck_assert_int_eq(link(path, temporary), 0);
	if (_i)
		unlink(path);
	assert_ok(generate_capture(path, &flawed));
	ck_assert_int_eq(access(temporary, F_OK), -1);
}
END_TEST

START_TEST(a_capture_that_waits_spares_one_that_began_meanwhile)
{
	struct capture_file *waiting, *file;
	char temporary[80], byte = 0;
	struct stat before, after;
	int ready[2];
	pid_t other;

	snprintf(temporary, sizeof(temporary), "%s.xpmu-tmp", path);
	assert_ok(generate_capture(path, &flawed));
	assert_ok(capture_file_create(path, true, &waiting));
	ck_assert_int_eq(access(temporary, F_OK), -1);
	ck_assert_int_eq(pipe(ready), 0);
	other = fork();
	if (!other) {
		byte = (char)!(capture_file_create(path, true, &file) ?: capture_file_keep(file));
		_exit(write(ready[1], &byte, 1) == 1 ? pause() : 1);
	}
	ck_assert(read(ready[0], &byte, 1) == 1 && byte && !stat(path, &before));
	ck_assert_int_eq(capture_file_keep(waiting), -EBUSY);
	capture_file_close(waiting);
	ck_assert(!stat(path, &after) && after.st_ino == before.st_ino);
	kill(other, SIGKILL);
	waitpid(other, NULL, 0);
}
END_TEST

START_TEST(a_capture_that_waits_blames_the_temporary_folder)
{
	const struct rlimit limit = { 1 << 20, 1 << 20 };
	struct capture_file *file;
	struct stat before, after;
	int error;

	assert_ok(generate_capture(path, &flawed));
	ck_assert_int_eq(stat(path, &before), 0);
	signal(SIGXFSZ, SIG_IGN);
	ck_assert_int_eq(setrlimit(RLIMIT_FSIZE, &limit), 0);
	assert_ok(capture_file_create(path, true, &file));
	error = capture_file_execute(file, "BEGIN; CREATE TABLE filler (bytes)");
	for (int i = 0; !error && i < 4096; i++)
		error = capture_file_execute(file, "INSERT INTO filler VALUES (zeroblob(8192))");
	ck_assert_int_lt(error, 0);
	ck_assert_ptr_nonnull(strstr(xpmu_error(), "TMPDIR"));
	capture_file_close(file);
	ck_assert(!stat(path, &after) && after.st_ino == before.st_ino &&
		  after.st_size == before.st_size);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("capture");
	TCase *tcase = tcase_create("capture");

	tcase_set_timeout(tcase, 120);
	tcase_add_unchecked_fixture(tcase, make_folder, remove_folder);
	tcase_add_test(tcase, matrices_keep_every_word);
	tcase_add_test(tcase, a_changed_byte_never_gives_other_values);
	tcase_add_loop_test(tcase, a_malformed_block_is_refused, 0, 7);
	tcase_add_test(tcase, the_last_part_of_a_period_counts);
	tcase_add_test(tcase, sleep_is_a_gap_and_lost_samples_lose_no_counts);
	tcase_add_loop_test(tcase, the_next_run_removes_what_a_killed_one_left, 0, 2);
	tcase_add_test(tcase, a_capture_that_waits_spares_one_that_began_meanwhile);
	tcase_add_test(tcase, a_capture_that_waits_blames_the_temporary_folder);
	suite_add_tcase(suite, tcase);
	return suite;
}
