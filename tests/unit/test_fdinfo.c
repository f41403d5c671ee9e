// SPDX-License-Identifier: GPL-2.0-or-later
/* The fdinfo provider, against a /proc whose files are worded as the drivers word them. */
#include <fcntl.h>
#include <linux/capability.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "tests/support/fake_sysfs.h"
#include "userspace/lib/providers/fdinfo_clients.h"

extern const struct xpmu_provider xpmu_fdinfo_provider;

#define ADDRESS "0000:03:00.0"
#define HEAD "pos:\t0\nflags:\t02100002\nmnt_id:\t26\nino:\t685\n"

static struct fake_card card;
static const char *driver;
static struct xpmu_context *context;
static struct reader reader;
static struct xpmu_clients clients;

static const char *dir_of(pid_t pid)
{
	static char dir[32];

	snprintf(dir, sizeof(dir), "/proc/%d", pid);
	return dir;
}

static void add_process(pid_t pid, pid_t parent)
{
	fake_printf(dir_of(pid), "stat", "%d (a) S 7 (b) S %d 1 1 0\n", pid, parent);
	fake_printf(dir_of(pid), "comm", "game%d\n", pid);
	fake_link(dir_of(pid), "root", "/");
	fake_link(dir_of(pid), "fd/0", "/dev/pts/ptmx");
}

static void add_gpu(const char *name)
{
	fake_machine_enter();
	card = fake_card_add(ADDRESS, name, "1234:5678");
	driver = name;
	ck_assert_int_eq(mount("proc", "/proc", "tmpfs", 0, NULL), 0);
	add_process(1, 0);
	add_process(100, 1);
	add_process(200, 1);
	context = fake_machine_context(&xpmu_fdinfo_provider);
}

static void set_file(pid_t pid, int fd, const char *text)
{
	char name[32];

	snprintf(name, sizeof(name), "fdinfo/%d", fd);
	fake_printf(dir_of(pid), name, HEAD "%s", text);
	snprintf(name, sizeof(name), "fd/%d", fd);
	if (!xpmu_sysfs_has(dir_of(pid), name))
		fake_link(dir_of(pid), name, card.node);
}

__attribute__((format(printf, 4, 5))) static void set_client(pid_t pid, int fd, int id,
							     const char *format, ...)
{
	char text[2048];
	int length = snprintf(text, sizeof(text),
			      "drm-driver:\t%s\ndrm-client-id:\t%d\ndrm-pdev:\t" ADDRESS "\n",
			      driver, id);
	va_list args;

	va_start(args, format);
	vsnprintf(text + length, sizeof(text) - length, format, args);
	va_end(args);
	set_file(pid, fd, text);
}

/* A new client's time must fit into the test's own, so it is a few nanoseconds. */
static void set_radeon(pid_t pid, int fd, int id, __u64 gfx_ns)
{
	set_client(pid, fd, id,
		   "pasid:\t32771\ndrm-memory-vram:\t2048 KiB\ndrm-memory-gtt: \t512 KiB\n"
		   "drm-memory-cpu: \t0 KiB\namd-requested-vram:\t9 KiB\ndrm-shared-vram:\t7 KiB\n"
		   "drm-engine-gfx:\t%llu ns\n",
		   gfx_ns);
}

static void open_and_close_node(void)
{
	int fd = open(card.node, O_RDWR | O_NOCTTY | O_CLOEXEC);

	ck_assert_int_ge(fd, 0);
	close(fd);
}

static void update(void)
{
	ck_assert_int_eq(xpmu_clients_update(&clients), 0);
}

static void follow_clients(void)
{
	struct xpmu_gpu *gpus;

	ck_assert_int_eq(xpmu_gpu_list(&gpus), 1);
	xpmu_clients_init(&clients, xpmu_holders_new(gpus, 1), gpus, 0, NULL);
	free(gpus);
	update();
}

START_TEST(a_client_counts_once_through_dips_and_its_exit)
{
	add_gpu("amdgpu");
	add_process(101, 100);
	set_radeon(100, 5, 7, 5000);
	set_radeon(100, 6, 7, 5000);
	set_radeon(101, 5, 7, 5000);
	set_radeon(200, 5, 8, 1000);
	reader_open(&reader, context,
		    "engine_gfx_ns,memory_vram,memory_resident,engine_dma_ns,engine_ns", LEVELS);
	set_radeon(100, 5, 7, 5300);
	set_radeon(100, 6, 7, 5300);
	set_radeon(101, 5, 7, 5300);
	set_radeon(200, 5, 8, 1040);
	reader_step(&reader);
	assert_value(reader.total[0], EXACT, 340);
	assert_level(reader.total[1], 4096);
	assert_level(reader.total[2], 5120);
	assert_value(reader.total[3], EXACT, 0);
	assert_value(reader.total[4], EXACT, 340);

	set_radeon(200, 5, 8, 900);
	reader_step(&reader);
	assert_value(reader.total[0], EXACT, 340);
	set_radeon(200, 5, 8, 1050);
	reader_step(&reader);
	assert_value(reader.total[0], EXACT, 350);

	fake_remove(dir_of(100), "");
	set_radeon(101, 5, 7, 5400);
	reader_step(&reader);
	assert_value(reader.total[0], EXACT, 450);
	fake_remove(dir_of(101), "");
	reader_step(&reader);
	assert_value(reader.total[0], ESTIMATED, 450);
	assert_level(reader.total[1], 2048);
}
END_TEST

START_TEST(a_group_of_engines_is_divided_by_its_capacity)
{
	static const char text[] = "drm-total-system0:\t9 MiB\ndrm-resident-system0:\t3 MiB\n"
				   "drm-total-stolen-system0:\t8192\ndrm-engine-render:\t0 ns\n"
				   "drm-engine-video:\t%d ns\ndrm-engine-capacity-video:\t2\n"
				   "drm-engine-video-enhance:\t%d ns\n";

	add_gpu("i915");
	set_client(100, 5, 1, text, 0, 0);
	reader_open(&reader, context,
		    "engine_video_ns,engine_video_enhance_ns,engine_compute_ns,memory_system0,"
		    "memory_local0,memory_resident",
		    LEVELS);
	set_client(100, 5, 1, text, 800, 30);
	reader_step(&reader);
	assert_value(reader.total[0], EXACT, 400);
	assert_value(reader.total[1], EXACT, 30);
	assert_missing(reader.total[2], UNSUPPORTED);
	assert_level(reader.total[3], 3072);
	assert_missing(reader.total[4], UNSUPPORTED);
	assert_level(reader.total[5], 3080);
}
END_TEST

static void set_xe(int id, int cycles, int total)
{
	set_client(100, 5 + id, id,
		   "drm-total-gtt:\t4 KiB\ndrm-cycles-ccs:\t%d\ndrm-total-cycles-ccs:\t%d\n"
		   "drm-engine-capacity-ccs:\t4\n",
		   cycles, total);
}

START_TEST(cycles_become_time)
{
	__u64 outer_ns = xpmu_clock_ns(), inner_ns;

	add_gpu("xe");
	set_xe(1, 7000, 1000000);
	follow_clients();
	inner_ns = xpmu_clock_ns();
	usleep(50000);
	set_xe(1, 7000 + 2000, 1000000 + 1000);
	inner_ns = xpmu_clock_ns() - inner_ns;
	update();
	outer_ns = xpmu_clock_ns() - outer_ns;
	ck_assert_uint_ge(clients.use.busy_ns[0], inner_ns / 2);
	ck_assert_uint_le(clients.use.busy_ns[0], outer_ns / 2);
	ck_assert_uint_eq(clients.regions.count, 1);
	ck_assert(!clients.lost_work);
}
END_TEST

START_TEST(a_gpu_that_reading_would_wake_is_left_asleep)
{
	int watch;

	add_gpu("xe");
	set_xe(1, 7000, 1000000);
	watch = fake_watch("/proc/100/fdinfo/6");
	fake_card_set_status(&card, "suspended");
	reader_open(&reader, context, "engine_ccs_ns");
	reader_step(&reader);
	assert_missing(reader.total[0], ASLEEP);
	ck_assert(!fake_was_opened(watch));

	fake_card_set_status(&card, "active");
	reader_step(&reader);
	ck_assert(fake_was_opened(watch));
	set_xe(1, 7000, 1000);
	reader_step(&reader);
	ck_assert_uint_eq(reader.total[0].count, 0);
}
END_TEST

START_TEST(an_unknown_driver_is_learnt_from_its_clients)
{
	static const char text[] = "drm-cycles-3D core:\t%d\ndrm-maxfreq-3D core:\t500 MHz\n"
				   "drm-total-sram:\t2048\n";

	add_gpu("novel");
	set_client(100, 5, 1, text, 10);
	ck_assert_str_eq(fake_counter_names(context, 0),
			 "engine_ns memory_resident task_engine_ns task_memory_resident "
			 "engine_3d_core_ns memory_sram task_engine_3d_core_ns task_memory_sram");
	reader_open(&reader, context, "engine_3d_core_ns,memory_sram", LEVELS);
	set_client(100, 5, 1, text, 60);
	reader_step(&reader);
	assert_value(reader.total[0], EXACT, 100);
	assert_level(reader.total[1], 2);
}
END_TEST

START_TEST(a_driver_without_statistics_does_not_pass_for_idle)
{
	add_gpu("virtio-pci");
	reader_open(&reader, context, "engine_ns,memory_resident");
	reader_step(&reader);
	assert_missing(reader.total[0], NOT_COUNTED);
	set_file(100, 5, "");
	eventually(reader_step(&reader) == XPMU_STATUS_UNSUPPORTED);
	assert_missing(reader.total[1], UNSUPPORTED);
}
END_TEST

START_TEST(panfrost_needs_profiling)
{
	add_gpu("panfrost");
	fake_printf(card.dir, "profiling", "0\n");
	fake_card_set_status(&card, "suspended");
	assert_says(xpmu_context_note(context, 0)->remedy, "/profiling");
	reader_open(&reader, context, "engine_fragment_ns");
	ck_assert_int_eq(reader_step(&reader), XPMU_STATUS_UNSUPPORTED);
	fake_printf(card.dir, "profiling", "1\n");
	ck_assert_int_lt(reader_step(&reader), XPMU_STATUS_STALE);
}
END_TEST

START_TEST(malformed_lines_are_left_out)
{
	add_gpu("amdgpu");
	set_client(100, 5, 1, "%s", "");
	follow_clients();
	set_client(100, 5, 1, "%s",
		   "drm-engine-a:\t-5 ns\ndrm-engine-b:\t5 ms\ndrm-engine-c\n\ndrm-engine-d:\t\n"
		   "drm-engine-e:\t99999999999999999999 ns\ndrm-memory-f:\t18446744073709551 MiB\n"
		   "drm-engine-a-name-that-is-far-too-long-for-an-engine:\t5 ns\n"
		   "drm-engine-gfx:\t6 ns\ndrm-engine-capacity-gfx:\t0\ndrm-memory-cut:\t12");
	update();
	ck_assert_uint_eq(clients.engines.count, 1);
	ck_assert_uint_eq(clients.regions.count, 0);
	ck_assert_uint_eq(clients.use.busy_ns[0], 6);
}
END_TEST

START_TEST(new_clients_are_found_promptly_and_count_from_zero)
{
	add_gpu("amdgpu");
	follow_clients();
	add_process(300, 1);
	update();
	set_radeon(300, 5, 1, 1);
	update();
	ck_assert_uint_eq(clients.use.busy_ns[0], 1);
	ck_assert_int_eq(clients.clients[0]->pid, 300);
	ck_assert_str_eq(clients.clients[0]->command, "game300");
	ck_assert_uint_eq(clients.clients[0]->use.bytes[0], 2048 * 1024);

	set_radeon(100, 5, 2, 20);
	open_and_close_node();
	update();
	ck_assert_uint_eq(clients.use.busy_ns[0], 21);
	set_radeon(100, 6, 3, 300);
	open_and_close_node();
	update();
	ck_assert_uint_eq(clients.use.busy_ns[0], 321);

	/* As if it came over a socket. */
	set_radeon(200, 5, 4, 4000);
	for (int i = 0; i < XPMU_HOLDERS_SWEEP_STEPS; i++)
		update();
	ck_assert_uint_eq(clients.use.busy_ns[0], 4321);
}
END_TEST

START_TEST(a_refresh_searches_few_processes)
{
	int watch, searches = 0;

	add_gpu("amdgpu");
	follow_clients();
	watch = fake_watch("/proc/200/fd");
	for (int i = 0; i < 5 * XPMU_HOLDERS_SWEEP_STEPS; i++) {
		if (_i)
			open_and_close_node();
		update();
		searches += fake_was_opened(watch);
	}
	ck_assert_int_ge(searches, 5);
	ck_assert_int_le(searches, _i ? 10 : 5);
}
END_TEST

START_TEST(a_client_that_moves_or_was_hidden_makes_no_spike)
{
	add_gpu("amdgpu");
	set_radeon(100, 5, 1, 5000);
	follow_clients();
	fake_remove(dir_of(100), "");
	update();
	add_process(300, 1);
	set_radeon(300, 9, 1, 5010);
	set_radeon(300, 5, 2, 3600 * XPMU_NS_PER_S);
	update();
	ck_assert_uint_eq(clients.use.busy_ns[0], 10);
	ck_assert(clients.lost_work);
	update();
	ck_assert(!clients.lost_work);
}
END_TEST

START_TEST(a_client_too_brief_to_see_makes_the_total_an_estimate)
{
	add_gpu("amdgpu");
	reader_open(&reader, context, "engine_ns");
	reader_step(&reader);
	assert_value(reader.total[0], EXACT, 0);
	open_and_close_node();
	reader_step(&reader);
	assert_value(reader.total[0], ESTIMATED, 0);
}
END_TEST

START_TEST(each_gpu_has_its_own_clients)
{
	add_gpu("amdgpu");
	set_radeon(100, 5, 1, 0);
	card = fake_card_add("0000:04:00.0", "amdgpu", "1234:5678");
	set_file(100, 6, "drm-driver:\tamdgpu\ndrm-client-id:\t1\n");
	reader_open(&reader, context, "fdinfo_0.engine_ns,fdinfo_1.engine_ns");
	set_radeon(100, 5, 1, 3);
	set_file(100, 6, "drm-driver:\tamdgpu\ndrm-client-id:\t1\ndrm-engine-dma:\t40 ns\n");
	reader_step(&reader);
	assert_value(reader.total[0], EXACT, 3);
	assert_value(reader.total[1], EXACT, 40);
	fake_remove(card.dir, "drm");
	reader_step(&reader);
	assert_status(reader.total[0], EXACT);
	assert_status(reader.total[1], GONE);
}
END_TEST

static const struct {
	unsigned int flags;
	__u64 ns;
} targets[] = { { 0, 1 }, { XPMU_SESSION_INHERIT, 21 }, { XPMU_SESSION_ALL_TASKS, 321 } };

START_TEST(task_counters_count_the_target)
{
	const pid_t self = getpid(), pids[] = { self, self + 2, self + 3 };
	static const __u64 busy_ns[] = { 1, 20, 300 };

	add_gpu("amdgpu");
	add_process(self, 1);
	add_process(self + 1, self);
	add_process(self + 3, 1);
	add_process(self + 2, self + 1);
	for (size_t i = 0; i < XPMU_COUNT(pids); i++)
		set_radeon(pids[i], 5, pids[i], 0);
	reader_open(&reader, context, "task_engine_gfx_ns,engine_gfx_ns",
		    .flags = targets[_i].flags);
	add_process(self + 2, 1);
	for (size_t i = 0; i < XPMU_COUNT(pids); i++)
		set_radeon(pids[i], 5, pids[i], busy_ns[i]);
	reader_step(&reader);
	assert_value(reader.total[0], EXACT, targets[_i].ns);
	assert_value(reader.total[1], EXACT, 321);
}
END_TEST

START_TEST(a_client_is_named_after_the_process_that_it_was_opened_for)
{
	add_gpu("amdgpu");
	set_radeon(1, 40, 7, 0);
	set_radeon(200, 5, 7, 0);
	follow_clients();
	ck_assert_uint_eq(clients.count, 1);
	ck_assert_str_eq(clients.clients[0]->command, "game200");
}
END_TEST

/* A command that has @fd, which this process then lacks. It ends when this process does. */
static pid_t run_command(int *fd)
{
	int ends[2];
	pid_t pid;

	*fd = open(card.node, O_RDWR | O_NOCTTY | O_CLOEXEC);
	ck_assert_int_eq(pipe(ends), 0);
	pid = fork();
	ck_assert_int_ge(pid, 0);
	if (!pid) {
		close(ends[1]);
		_exit(read(ends[0], &pid, 1));
	}
	close(*fd);
	return pid;
}

static int find_own_descriptor(void)
{
	struct stat node, file;

	ck_assert_int_eq(stat(card.node, &node), 0);
	for (int fd = 0; fd < 256; fd++) {
		if (!fstat(fd, &file) && file.st_rdev == node.st_rdev)
			return fd;
	}
	return -1;
}

START_TEST(a_commands_last_work_counts)
{
	bool is_own_command = _i;
	int fd, copy;
	pid_t pid;

	add_gpu("amdgpu");
	pid = run_command(&fd);
	add_process(pid, is_own_command ? getpid() : 1);
	set_radeon(pid, fd, 7, 1000);
	reader_open(&reader, context, "task_engine_ns", .pid = pid);
	set_radeon(pid, fd, 7, 1030);
	reader_step(&reader);
	copy = find_own_descriptor();
	ck_assert_int_eq(copy >= 0, is_own_command);

	if (is_own_command)
		set_radeon(getpid(), copy, 7, 1070);
	kill(pid, SIGKILL);
	waitpid(pid, NULL, 0);
	fake_remove(dir_of(pid), "");
	reader_step(&reader);
	ck_assert_uint_eq(reader.total[0].count, is_own_command ? 70 : 30);
	ck_assert(is_own_command || reader.total[0].status == XPMU_STATUS_ESTIMATED);
	ck_assert_int_eq(find_own_descriptor(), -1);
}
END_TEST

START_TEST(a_thread_has_no_share_of_its_own)
{
	add_gpu("amdgpu");
	reader_open(&reader, context, "task_engine_ns", .flags = XPMU_SESSION_THREAD);
	ck_assert_int_eq(reader_step(&reader), XPMU_STATUS_UNSUPPORTED);
}
END_TEST

START_TEST(other_users_processes_make_the_totals_estimates)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {};
	struct reader other;

	add_gpu("amdgpu");
	set_radeon(getpid(), 5, 1, 0);
	ck_assert_int_eq(chmod("/proc/1", 0), 0);
	ck_assert_int_eq(syscall(SYS_capset, &header, none), 0);
	assert_says(xpmu_context_note(context, 0)->cause, "cannot be read");
	reader_open(&reader, context, "engine_ns,memory_resident,task_engine_ns", LEVELS);
	set_radeon(getpid(), 5, 1, 50);
	reader_step(&reader);
	assert_value(reader.total[0], ESTIMATED, 50);
	assert_value(reader.total[1], ESTIMATED, 2560);
	assert_value(reader.total[2], EXACT, 50);

	reader_open(&other, context, "task_engine_ns", .pid = 1);
	ck_assert_int_eq(reader_step(&other), XPMU_STATUS_BLOCKED);
	assert_says(reader_reason(&other, 0), "process 1;");
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("fdinfo");
	TCase *tcase = tcase_create("fdinfo");

	tcase_add_test(tcase, a_client_counts_once_through_dips_and_its_exit);
	tcase_add_test(tcase, a_group_of_engines_is_divided_by_its_capacity);
	tcase_add_test(tcase, cycles_become_time);
	tcase_add_test(tcase, a_gpu_that_reading_would_wake_is_left_asleep);
	tcase_add_test(tcase, an_unknown_driver_is_learnt_from_its_clients);
	tcase_add_test(tcase, a_driver_without_statistics_does_not_pass_for_idle);
	tcase_add_test(tcase, panfrost_needs_profiling);
	tcase_add_test(tcase, malformed_lines_are_left_out);
	tcase_add_test(tcase, new_clients_are_found_promptly_and_count_from_zero);
	tcase_add_loop_test(tcase, a_refresh_searches_few_processes, 0, 2);
	tcase_add_test(tcase, a_client_that_moves_or_was_hidden_makes_no_spike);
	tcase_add_test(tcase, a_client_too_brief_to_see_makes_the_total_an_estimate);
	tcase_add_test(tcase, each_gpu_has_its_own_clients);
	tcase_add_loop_test(tcase, task_counters_count_the_target, 0, XPMU_COUNT(targets));
	tcase_add_test(tcase, a_client_is_named_after_the_process_that_it_was_opened_for);
	tcase_add_loop_test(tcase, a_commands_last_work_counts, 0, 2);
	tcase_add_test(tcase, a_thread_has_no_share_of_its_own);
	tcase_add_test(tcase, other_users_processes_make_the_totals_estimates);
	suite_add_tcase(suite, tcase);
	return suite;
}
