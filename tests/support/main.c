// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Runs a test program's suite and prints TAP. Check's own TAP knows no skips and drops line
 * numbers and loop indices, so this translates its log instead.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "tests/support/test.h"

struct tally {
	int total;
	int failed;
	int skipped;
};

/* A result reads FILE:LINE:VERDICT:CASE:TEST:INDEX: MESSAGE. Other lines become comments. */
static void translate_line(const char *line, struct tally *tally)
{
	char file[256], number[16], verdict[2], name[256], index[16];
	const char *message;
	int offset = 0;

	if (sscanf(line, "%255[^:]:%15[-0-9]:%1[PFES]:%*[^:]:%255[^:]:%15[0-9]: %n", file, number,
		   verdict, name, index, &offset) != 5) {
		if (strncmp(line, "Results for all suites", 22) != 0 &&
		    !strstr(line, "%: Checks: "))
			printf("# %s", line);
		return;
	}
	message = line + offset;
	tally->total++;

	if (verdict[0] == 'P') {
		printf("ok %d - %s[%s]\n", tally->total, name, index);
	} else if (strncmp(message, TEST_SKIP_MARK, strlen(TEST_SKIP_MARK)) == 0) {
		tally->skipped++;
		printf("ok %d - %s[%s] # SKIP %s", tally->total, name, index,
		       message + strlen(TEST_SKIP_MARK));
	} else {
		tally->failed++;
		printf("not ok %d - %s[%s]\n# %s:%s: %s\n", tally->total, name, index, file, number,
		       message);
	}
}

/* Check leaves a failed unchecked fixture out of its log, with the tests that needed it. */
static void report_unlogged_failures(SRunner *runner, struct tally *tally)
{
	int count = srunner_ntests_failed(runner);
	TestResult **failures;

	if (count == tally->failed + tally->skipped)
		return;
	tally->failed++;
	printf("not ok %d - unchecked fixture\n", ++tally->total);
	failures = srunner_failures(runner);
	for (int i = 0; i < count; i++)
		printf("# %s:%d: %s\n", tr_lfile(failures[i]), tr_lno(failures[i]),
		       tr_msg(failures[i]));
	free(failures);
}

int main(void)
{
	int log_fd = memfd_create("check-log", MFD_CLOEXEC);
	struct tally tally = {};
	char path[32], *line = NULL;
	SRunner *runner;
	size_t size = 0;
	FILE *log;

	if (log_fd < 0)
		err(EXIT_FAILURE, "memfd_create");
	snprintf(path, sizeof(path), "/proc/self/fd/%d", log_fd);

	/* Check's 4 s are too few under emulation. */
	setenv("CK_DEFAULT_TIMEOUT", "60", 0);
	runner = srunner_create(test_suite());
	srunner_set_log(runner, path);
	srunner_run_all(runner, CK_SILENT);

	log = fdopen(log_fd, "r");
	if (!log)
		err(EXIT_FAILURE, "fdopen");
	while (getline(&line, &size, log) > 0)
		translate_line(line, &tally);
	report_unlogged_failures(runner, &tally);
	printf("1..%d\n", tally.total);

	free(line);
	fclose(log);
	srunner_free(runner);
	return tally.total && !tally.failed ? EXIT_SUCCESS : EXIT_FAILURE;
}
