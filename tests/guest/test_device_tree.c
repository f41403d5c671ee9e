// SPDX-License-Identifier: GPL-2.0-or-later
/* xpmu_mmio and xpmu_gx on the nodes of tests/vm/debug.dtso. The test plays the hardware. */
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/klog.h>
#include <sys/mman.h>
#include <unistd.h>

#include "driver/model/env.h"
#include "tests/support/perf.h"
#include "tests/support/raw.h"
#include "tests/support/sim.h"

#define BLOCK "9fe00000.good-block"
#define BIG_ENDIAN_BLOCK "9fe00100.good-big-endian"
#define RTC "9010000.good-rtc"
#define GX "9fe00200.good-gx"
#define PLATFORM "/sys/bus/platform/"
#define CLOCK_USERS "/sys/kernel/debug/clk/block-clock/clk_enable_count"
#define POWER PLATFORM "devices/" BLOCK "/power/runtime_status"
#define SYSLOG_READ_ALL 3

#define REG(bits, offset) (*(volatile uint##bits##_t *)(registers + (offset)))

static char *registers;

static void setup(void)
{
	int memory;

	if (access(PLATFORM "devices/" BLOCK, F_OK))
		test_skip("needs --kernel debug --overlay tests/vm/debug.dtso");
	if (access("/sys/module/xpmu_mmio", F_OK)) {
		load_module("xpmu_mmio");
		load_module("xpmu_gx");
	}
	await_line(POWER, "suspended");
	memory = open("/dev/mem", O_RDWR | O_SYNC | O_CLOEXEC);
	registers = mmap(NULL, 0x1000, PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0x9fe00000);
	ck_assert_ptr_ne(registers, MAP_FAILED);
	for (int offset = 0; offset < 0x300; offset += 4)
		REG(32, offset) = 0;
}

/* The name of the xpmu device on a platform device, valid until the next call. */
static const char *device_on(const char *gpu)
{
	static struct xpmu_device_info info;

	for (unsigned int number = 0;; number++) {
		info = (struct xpmu_device_info){ .device = number };
		ck_assert_msg(!raw_ioctl(raw_device_fd(), XPMU_IOC_DEVICE, &info), "no %s", gpu);
		if (!strcmp(info.id.gpu, gpu))
			return info.name;
	}
}

static struct raw_session open_forced(const char *gpu, const char *counter)
{
	struct xpmu_request request = raw_request(device_on(gpu), counter);

	return raw_open(&request, 1,
			(struct xpmu_open){ .flags = XPMU_OPEN_DETAILS | XPMU_OPEN_FORCE });
}

static bool was_logged(const char *text)
{
	static char log[1 << 18];

	ck_assert_int_gt(klogctl(SYSLOG_READ_ALL, log, sizeof(log) - 1), 0);
	return strstr(log, text);
}

/* First, while the messages are still in the kernel's log. */
START_TEST(bad_descriptions_are_explained)
{
	static const char *const messages[][2] = {
		{ "empty", ": it describes no counter" },
		{ "node", "/count-a: a block's nodes are called counter-NAME or bank-NAME" },
		{ "name", "/counter-A: a name is a lower-case letter" },
		{ "twice", "/counter-a-b: there is a counter called a_b already" },
		{ "property", "/counter-a: xpmu,hi-offset is not a property" },
		{ "no-offset", "/counter-a: xpmu,offset is missing" },
		{ "outside", "/counter-a: xpmu,offset 0x10 is outside reg" },
		{ "unaligned", "/counter-a: xpmu,offset 0x2 is not aligned to 4 bytes" },
		{ "io-width", "/counter-a: reg-io-width must be" },
		{ "width", "/counter-a: xpmu,width must be 1 to 32 here, not 33" },
		{ "shift", "/counter-a: xpmu,shift must be below 32" },
		{ "overflow", "/counter-a: xpmu,overflow must be" },
		{ "no-rate", "/counter-a: a counter of under 64 bits needs xpmu,max-rate" },
		{ "too-fast", "/counter-a: at its xpmu,max-rate it overflows in under 400 us" },
		{ "tears", "/counter-a: the halves of such a value tear without xpmu,latch" },
		{ "no-disable", ": xpmu,disable must be a list" },
		{ "value", ": xpmu,enable value 0x3 is outside its mask" },
		{ "slots", "/bank-a: xpmu,select must have 4 cells" },
		{ "mask", "/bank-a: xpmu,select mask 0x0 is empty" },
		{ "event", "/bank-a/event-a: xpmu,event 0x4 does not fit the mask 0x6" },
	};
	char text[256];

	for (size_t i = 0; i < XPMU_COUNT(messages); i++) {
		snprintf(text, sizeof(text), "/bad-%s@9fe00300%s", messages[i][0], messages[i][1]);
		ck_assert_msg(was_logged(text), "not logged: %s", text);
	}
	ck_assert_int_ne(access("/sys/class/xpmu/mmio_2", F_OK), 0);
}
END_TEST

START_TEST(a_block_is_described_and_left_alone_by_default)
{
	struct xpmu_device_info info = raw_device(device_on(BLOCK));
	struct xpmu_request request = raw_request(info.name, "plain");
	struct xpmu_counter_info plain = { .device = request.device, .counter = request.counter };
	struct raw_session session = raw_open_one(info.name, "plain");

	ck_assert_str_eq(info.id.model, "example,block");
	ck_assert_uint_eq(info.nr_counters, 10);
	ck_assert_int_eq(raw_ioctl(raw_device_fd(), XPMU_IOC_COUNTER, &plain), 0);
	ck_assert_str_eq(plain.spec.unit, "bytes");
	ck_assert_str_eq(plain.spec.description, "A plain one");
	raw_assert_reads(&session, 0, XPMU_STATUS_BLOCKED);
	ck_assert_uint_eq(REG(32, 0x00), 0);
	ck_assert_str_eq(read_line(CLOCK_USERS), "0");
}
END_TEST

START_TEST(a_block_is_on_only_while_it_is_read)
{
	struct raw_session session;

	REG(32, 0x00) = 0xabc2;
	session = open_forced(BLOCK, "plain");
	ck_assert_uint_eq(REG(32, 0x00), 0xabc1);
	ck_assert_uint_eq(REG(32, 0x08), 0xc0de);
	ck_assert_str_eq(read_line(CLOCK_USERS), "1");
	ck_assert_str_eq(read_line(POWER), "active");

	raw_close(&session);
	await_line(POWER, "suspended");
	ck_assert_uint_eq(REG(32, 0x00), 0xabc2);
	ck_assert_str_eq(read_line(CLOCK_USERS), "0");
}
END_TEST

START_TEST(counters_wrap_at_their_widths)
{
	struct raw_session plain, field, split, wide;
	int event;

	REG(32, 0x10) = 0xfffffffe;
	REG(32, 0x14) = 0x0ffffff0;
	REG(64, 0x18) = 0xfffffff0000000ffULL;
	REG(64, 0x20) = 0xffffffffULL;
	plain = open_forced(BLOCK, "plain");
	field = open_forced(BLOCK, "bit_field");
	split = open_forced(BLOCK, "split");
	wide = open_forced(BLOCK, "wide");
	event = perf_open(perf_attr(device_on(BLOCK), "plain"), -1, 0, -1);

	REG(32, 0x10) = 5;
	REG(32, 0x14) = 0xf000002f;
	REG(64, 0x18) = 0x0000001012345600ULL;
	REG(64, 0x20) = 0x100000001ULL;
	raw_assert_reads(&plain, 7, XPMU_STATUS_EXACT);
	raw_assert_reads(&field, 3, XPMU_STATUS_EXACT);
	raw_assert_reads(&split, 0x20, XPMU_STATUS_EXACT);
	raw_assert_reads(&wide, 2, XPMU_STATUS_EXACT);
	ck_assert_uint_eq(perf_count(event), 7);
}
END_TEST

START_TEST(other_overflow_behaviours)
{
	struct raw_session sticks, clears, level;

	REG(32, 0x28) = 0xfffffff0;
	sticks = open_forced(BLOCK, "sticks");
	clears = open_forced(BLOCK, "clears");
	level = open_forced(BLOCK, "level");

	REG(32, 0x28) = 0xffffffff;
	raw_assert_reads(&sticks, 15, XPMU_STATUS_SATURATED);
	REG(32, 0x30) = 0x11224433;
	raw_assert_reads(&level, 0x44, XPMU_STATUS_EXACT);

	/* Memory does not clear itself, so nothing but this test may read it meanwhile. */
	raw_close(&level);
	raw_close(&sticks);
	usleep(50000);
	REG(32, 0x2c) = 9;
	raw_assert_reads(&clears, 9, XPMU_STATUS_EXACT);
	REG(32, 0x2c) = 4;
	raw_assert_reads(&clears, 13, XPMU_STATUS_EXACT);
}
END_TEST

START_TEST(events_count_in_the_slots_that_select_them)
{
	struct raw_session b, c, a;
	unsigned int seen = 0;

	REG(32, 0x04) = 0x12340000;
	b = open_forced(BLOCK, "b");
	c = open_forced(BLOCK, "c");
	ck_assert_uint_eq(REG(32, 0x04), 0x12340302);
	REG(32, 0x40) = 20;
	REG(32, 0x44) = 30;
	raw_assert_reads(&b, 20, XPMU_STATUS_EXACT);
	raw_assert_reads(&c, 30, XPMU_STATUS_EXACT);

	/* With a third, each of them has to sit out a turn. */
	a = open_forced(BLOCK, "a");
	for (; seen != 0xe; usleep(1000)) {
		uint32_t select = REG(32, 0x04);

		seen |= 0xe & ~(1U << (select & 3)) & ~(1U << (select >> 8 & 3));
	}
	raw_await_status(&a, 0, XPMU_STATUS_ESTIMATED);

	raw_close(&a);
	raw_close(&b);
	raw_close(&c);
	await_line(POWER, "suspended");
	ck_assert_uint_eq(REG(32, 0x04), 0x12347f7f);
}
END_TEST

START_TEST(registers_can_be_narrow_and_big_endian)
{
	struct raw_session session;

	REG(16, 0x100) = htobe16(0x1234);
	REG(32, 0x104) = htobe32(0x0001fffe);
	session = open_forced(BIG_ENDIAN_BLOCK, "split");
	ck_assert_uint_eq(be16toh(REG(16, 0x100)), 0x1134);
	REG(32, 0x104) = htobe32(0x00020103);
	raw_assert_reads(&session, 0x105, XPMU_STATUS_EXACT);
}
END_TEST

START_TEST(unbinding_stops_a_block_under_its_readers)
{
	struct raw_session session = open_forced(BLOCK, "plain");

	REG(32, 0x10) = 5;
	raw_read(&session);
	write_text(PLATFORM "drivers/xpmu_mmio/unbind", BLOCK);
	raw_assert_reads(&session, 5, XPMU_STATUS_GONE);
	ck_assert_uint_eq(REG(32, 0x00), 2);
	ck_assert_str_eq(read_line(CLOCK_USERS), "0");

	write_text(PLATFORM "drivers/xpmu_mmio/bind", BLOCK);
	raw_await_status(&session, 0, XPMU_STATUS_ESTIMATED);
}
END_TEST

START_TEST(an_emulated_register_counts_once_its_driver_lets_go)
{
	struct raw_session session;

	ck_assert_int_eq(try_write_text(PLATFORM "drivers/xpmu_mmio/bind", RTC), -EBUSY);
	write_text("/sys/bus/amba/drivers/rtc-pl031/unbind", "9010000.pl031");
	write_text(PLATFORM "drivers/xpmu_mmio/bind", RTC);
	session = open_forced(RTC, "seconds");
	for (; !raw_value(&session, 0); raw_read(&session))
		usleep(20000);
	ck_assert_int_eq(raw_status(&session, 0), XPMU_STATUS_EXACT);
	ck_assert_uint_lt(raw_value(&session, 0), 60);

	write_text(PLATFORM "drivers/xpmu_mmio/unbind", RTC);
	write_text("/sys/bus/amba/drivers/rtc-pl031/bind", "9010000.pl031");
}
END_TEST

/* The model takes the place of the accessors, so only this shows that they are the right ones. */
START_TEST(gx_binds_and_uses_big_endian_halves)
{
	struct raw_session session = open_forced(GX, "cp_all_req");

	ck_assert_str_eq(raw_device(device_on(GX)).id.model, "hollywood");
	ck_assert_uint_eq(REG(8, 0x206), 0);
	ck_assert_uint_eq(REG(8, 0x207), 5);
	REG(32, 0x248) = htobe32(0x02030001);
	raw_assert_reads(&session, 0x010203, XPMU_STATUS_EXACT);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("device tree");
	TCase *tcase = tcase_create("device_tree");

	tcase_set_timeout(tcase, 120);
	tcase_add_checked_fixture(tcase, setup, NULL);
	tcase_add_test(tcase, bad_descriptions_are_explained);
	suite_add_tcase(suite, tcase);
	/* Elsewhere, one skip stands for all. */
	if (access("/proc/device-tree", F_OK))
		return suite;

	tcase_add_test(tcase, a_block_is_described_and_left_alone_by_default);
	tcase_add_test(tcase, a_block_is_on_only_while_it_is_read);
	tcase_add_test(tcase, counters_wrap_at_their_widths);
	tcase_add_test(tcase, other_overflow_behaviours);
	tcase_add_test(tcase, events_count_in_the_slots_that_select_them);
	tcase_add_test(tcase, registers_can_be_narrow_and_big_endian);
	tcase_add_test(tcase, unbinding_stops_a_block_under_its_readers);
	tcase_add_test(tcase, an_emulated_register_counts_once_its_driver_lets_go);
	tcase_add_test(tcase, gx_binds_and_uses_big_endian_halves);
	return suite;
}
