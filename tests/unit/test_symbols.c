// SPDX-License-Identifier: GPL-2.0-or-later
/* Names, exclusions and damaged files, on this very program. */
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "driver/model/env.h"
#include "tests/support/test.h"
#include "userspace/functions/exclusions.h"
#include "userspace/symbols/module.h"

static struct symbols_module *open_self(void)
{
	struct symbols_module *module;

	ck_assert_int_eq(symbols_open(open("/proc/self/exe", O_RDONLY), "/opt/game", NULL, &module),
			 0);
	return module;
}

START_TEST(names_are_demangled)
{
	static const char *const names[][2] = {
		{ "main", "main" },
		{ "_Zbroken", "_Zbroken" },
		{ "_ZN4Game4tickEPKc", "Game::tick(char const*)" },
		{ "_Z3maxIiET_S0_S0_", "max<int>(int, int)" },
		{ "_Z4tickv.cold", "tick() [clone .cold]" },
		{ "_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write" },
		{ "_ZN4core3fmt5write17h0123456789abcdefE.llvm.12", "core::fmt::write" },
		{ "_RNvNtCs1234_4game5world4tick", "game::world::tick" },
	};

	for (size_t i = 0; i < XPMU_COUNT(names); i++) {
		char *name = symbols_demangle(names[i][0]);

		ck_assert_str_eq(name, names[i][1]);
		free(name);
	}
}
END_TEST

/* Each parameter is a pair of the one before, so the whole name would take a terabyte. */
START_TEST(a_name_that_explodes_is_cut)
{
	char symbol[1024] = "_Z1f1AIiiE", *name;

	for (int i = 0; i < 35; i++) {
		char digit = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[i];
		size_t length = strlen(symbol);

		snprintf(symbol + length, sizeof(symbol) - length, "S_IS%c_S%c_E", digit, digit);
	}
	name = symbols_demangle(symbol);
	ck_assert_uint_eq(strlen(name), 4099);
	ck_assert_str_eq(name + 4096, "...");
	free(name);
}
END_TEST

START_TEST(types_make_no_globs)
{
	static const struct {
		const char *symbol, *pattern;
		bool matches;
	} cases[] = {
		{ "_Z1fPc", "f(char*)", true },
		{ "_Z1fPPc", "f(char*)", false },
		{ "_Z1fci", "f(char*)", false },
		{ "_Z1fci", "f(*)", true },
		{ "_Z1fci", "f(char, *)", true },
		{ "_Z1fci", "f", true },
		{ "_Z1fci", "_Z1fci", true },
		{ "_ZN1AixEi", "A::operator[]", true },
		{ "_ZN1AmlEi", "A::operator*(int)", true },
		{ "_ZN1AplEi", "A::operator*(int)", false },
		{ "_ZN1AplEi", "A::operator*", true },
		{ "_ZN1AIiE1gEv", "A<*>::g", true },
		{ "parse.constprop.0", "parse", true },
		{ "parser", "parse", false },
		{ "parser", "[op]ars?r", true },
	};

	for (size_t i = 0; i < XPMU_COUNT(cases); i++)
		ck_assert_msg(symbols_name_matches(cases[i].symbol, cases[i].pattern) ==
				      cases[i].matches,
			      "%s and %s", cases[i].symbol, cases[i].pattern);
}
END_TEST

START_TEST(ranges_are_in_order_and_can_be_found)
{
	struct symbols_module *module = open_self();
	const struct symbols_info *info = symbols_info(module);
	size_t nr_mains = 0;
	__u64 end = 0;

	for (size_t i = 0; i < info->nr_functions; i++) {
		const struct symbols_function *function = &info->functions[i];

		ck_assert(function->address >= end && function->size);
		ck_assert(function->address == end || symbols_find(module, end) < 0);
		end = function->address + function->size;
		ck_assert_int_eq(symbols_find(module, function->address), i);
		ck_assert_int_eq(symbols_find(module, end - 1), i);
		nr_mains += symbols_matches(module, i, "main") && !function->is_fragment;
	}
	ck_assert_uint_eq(nr_mains, 1);
	symbols_close(module);
}
END_TEST

/* Turns some of the characters of a real name into wildcards. */
static void make_glob(const char *name, unsigned int *seed, char glob[static 64])
{
	size_t length = 0;

	for (; *name && length < 60; name++) {
		int dice = rand_r(seed) % 16;

		if (!dice) {
			glob[length++] = '*';
			name += strnlen(name + 1, rand_r(seed) % 6);
		} else {
			glob[length++] = (char)(dice == 1 ? '?' : *name);
		}
	}
	glob[length] = '\0';
}

START_TEST(the_index_agrees_with_trying_each_entry)
{
	struct symbols_module *module = open_self();
	const struct symbols_info *info = symbols_info(module);
	bool *excluded = calloc(info->nr_functions, sizeof(*excluded));
	struct exclusions list = {};
	unsigned int seed = _i;
	size_t count = 0;

	while (list.nr_entries < 200) {
		const char *name = info->functions[rand_r(&seed) % info->nr_functions].name;
		char glob[64];

		make_glob(name ?: "game+0x1", &seed, glob);
		if (strlen(glob) > 3)
			ck_assert_int_ge(exclusions_add(&list, glob), 0);
	}
	ck_assert_int_eq(exclusions_match(&list, module, excluded), 0);
	for (size_t i = 0; i < info->nr_functions; i++) {
		bool expected = false;

		for (size_t j = 0; j < list.nr_lines && !expected; j++)
			expected = symbols_matches(module, i, list.lines[j].function);
		ck_assert_msg(excluded[i] == expected, "%s", info->functions[i].name);
		count += expected;
	}
	ck_assert(count >= 100 && count < info->nr_functions);
	exclusions_free(&list);
	free(excluded);
	symbols_close(module);
}
END_TEST

static int open_bytes(const void *bytes, size_t size, struct symbols_module **module)
{
	int fd = memfd_create("module", 0);

	ck_assert_int_eq(write(fd, bytes, size), size);
	return symbols_open(fd, "/opt/game", NULL, module);
}

START_TEST(other_kinds_of_file_are_named)
{
	static const char windows[256] = "MZ", script[] = "#!/bin/sh\n";
	struct symbols_module *module;

	ck_assert_int_eq(open_bytes(windows, sizeof(windows), &module), 0);
	ck_assert_ptr_nonnull(strstr(symbols_info(module)->refusal, "Wine"));
	symbols_close(module);
	ck_assert_int_eq(open_bytes(script, sizeof(script), &module), -ENOEXEC);
	ck_assert_int_eq(open_bytes(script, 0, &module), -ENOEXEC);
}
END_TEST

static int ignore_site(const char *name, const char *file, __u32 line, void *data)
{
	(void)line;
	(void)data;
	return name && file ? 0 : -EINVAL;
}

static void read_everything(struct symbols_module *module)
{
	const struct symbols_info *info = symbols_info(module);
	struct symbols_cfa cfa;
	const __u64 *pads;
	size_t count, room;

	symbols_landing_pads(module, &pads, &count);
	for (size_t i = 0; i < info->nr_functions; i++) {
		const struct symbols_function *function = &info->functions[i];
		char *file = NULL;
		__u32 line;

		ck_assert(symbols_segment_bytes(module, function->address, PF_X, &room) &&
			  function->size <= room);
		ck_assert(!i || function[-1].address + function[-1].size <= function->address);
		free(symbols_display_name(module, i));
		symbols_cfa(module, function->address, &cfa);
		symbols_definition(module, i, &file, &line);
		free(file);
		ck_assert_int_eq(symbols_inlined(module, i, ignore_site, NULL), 0);
	}
}

/* Backwards, each address is looked up afresh. Forwards, most are in the row of the one before. */
START_TEST(frame_addresses_do_not_depend_on_the_order_of_asking)
{
	struct symbols_module *module = open_self();
	const struct symbols_info *info = symbols_info(module);
	static struct symbols_cfa fresh[1 << 16];
	__u64 start = info->functions[0].address;
	size_t nr_changes = 0;

	for (size_t i = XPMU_COUNT(fresh); i--;)
		symbols_cfa(module, start + i, &fresh[i]);
	for (size_t i = 1; i < XPMU_COUNT(fresh); i++) {
		struct symbols_cfa cfa = {};

		symbols_cfa(module, start + i, &cfa);
		if (cfa.reg != fresh[i].reg || cfa.offset != fresh[i].offset)
			ck_abort_msg("the rules at %#llx differ", start + i);
		nr_changes += cfa.offset != fresh[i - 1].offset;
	}
	ck_assert_uint_gt(nr_changes, 100);
	symbols_close(module);
}
END_TEST

START_TEST(damage_does_no_harm)
{
	static __u8 whole[1 << 20], damaged[sizeof(whole)];
	unsigned int seed = 1, nr_opened = 0;
	char *path;
	ssize_t size;
	int fd;

	ck_assert_int_gt(asprintf(&path, "%s/tests/bin/unwind", getenv("XPMU_BUILD") ?: "build"),
			 0);
	fd = open(path, O_RDONLY);
	size = read(fd, whole, sizeof(whole));
	ck_assert_msg(size > 0, "cannot read %s", path);
	for (int round = 0; round < 600; round++) {
		struct symbols_module *module;

		memcpy(damaged, whole, size);
		/* The headers are at both ends, and the unwind tables early on. */
		for (int i = 0; i < 24; i++) {
			size_t place = rand_r(&seed) % (i < 2 ? 1024 : i < 12 ? size / 4 : size);

			damaged[i == 1 ? size - 1 - place : place] = rand_r(&seed);
		}
		if (open_bytes(damaged, round % 50 ? size : rand_r(&seed) % size, &module))
			continue;
		read_everything(module);
		symbols_close(module);
		nr_opened++;
	}
	ck_assert_uint_gt(nr_opened, 300);
	close(fd);
	free(path);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("symbols");
	TCase *tcase = tcase_create("symbols");

	unsetenv("DEBUGINFOD_URLS");
	tcase_set_timeout(tcase, 120);
	tcase_add_test(tcase, names_are_demangled);
	tcase_add_test(tcase, a_name_that_explodes_is_cut);
	tcase_add_test(tcase, types_make_no_globs);
	tcase_add_test(tcase, ranges_are_in_order_and_can_be_found);
	tcase_add_loop_test(tcase, the_index_agrees_with_trying_each_entry, 0, 3);
	tcase_add_test(tcase, other_kinds_of_file_are_named);
	tcase_add_test(tcase, frame_addresses_do_not_depend_on_the_order_of_asking);
	tcase_add_test(tcase, damage_does_no_harm);
	suite_add_tcase(suite, tcase);
	return suite;
}
