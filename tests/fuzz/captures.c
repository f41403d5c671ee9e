// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Captures. Changing a file's bytes would test SQLite and the CRCs, so an input is a list of changes
 * to the cells and packed words of a stored capture, and every CRC is 0.
 */
#include <glob.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fuzz.h"
#include "userspace/capture/matrix.h"
#include "userspace/cli/cli.h"

#define MAX_CHANGES 8
#define MAX_WORDS 8
#define MAX_CPU_S 10
#define MAX_CAPTURES 16
#define MAX_CELLS 8192

/* One that a kind does not take is refused, which costs little. */
static const char *const commands[] = {
	"report",
	"report --csv",
	"report --json",
	"report --html out",
	"report --perfetto out",
	"report --series --csv",
	"report --brackets",
	"report --instances --json",
	"report --frames --worst 2",
	"report --table --columns all --by thread",
	"report --flame",
	"report --butterfly frame",
	"report --histogram mix",
	"report --suggest",
	"report --calls",
	"report --inlined",
	"report --threads",
	"report --modules",
	"report --counters",
	"report --render-passes",
	"report --percentiles",
	"report --view steps",
	"report --view memory",
	"report --html out -M c0+c2",
	"metrics",
	"diff whole",
	"diff --json whole",
};

static const char *const texts[] = { "", "\xff\x1b[2J", "a/0", "%s%n", "frames", "{a: [" };

static struct stored {
	__u8 *image;
	sqlite3_int64 size;
	size_t nr_cells;
	struct cell {
		char *table, *column;
		int row;
		bool is_text;
	} cells[MAX_CELLS];
} captures[MAX_CAPTURES];

static size_t nr_captures;

static struct word_change {
	size_t nr_columns, index;
	__u64 value;
} word_changes[MAX_CHANGES];

/* The command runs in a child, since it may exit. That hands its coverage back through @shared. */
extern char __start___sancov_cntrs[], __stop___sancov_cntrs[];
#define NR_COUNTERS (__stop___sancov_cntrs - __start___sancov_cntrs)
static struct {
	bool has_exited;
	char counters[];
} * shared;

unsigned long __wrap_crc32_z(void)
{
	return 0;
}

bool __real_capture_matrix_unpack(struct capture_matrix *matrix, size_t nr_rows,
				  struct capture_bytes packed);

bool __wrap_capture_matrix_unpack(struct capture_matrix *matrix, size_t nr_rows,
				  struct capture_bytes packed)
{
	if (!__real_capture_matrix_unpack(matrix, nr_rows, packed))
		return false;
	for (size_t i = 0; nr_rows && i < MAX_CHANGES; i++) {
		const struct word_change *change = &word_changes[i];

		/* The width tells most tables apart. */
		if (change->nr_columns == 1 + matrix->nr_columns % 4)
			matrix->words[change->index % (nr_rows * matrix->nr_columns)] =
				change->value;
	}
	return true;
}

void fuzz_matrix(const __u8 *data, size_t size)
{
	struct input input = { data, size };
	size_t nr_rows = take_number(&input, 1) % 16;
	struct capture_matrix matrix = {};
	uLongf room = compressBound(size);
	__u8 *packed = malloc(room);

	assert(packed && !capture_matrix_init(&matrix, 12, 1 + take_number(&input, 1) % 4));
	assert(!compress2(packed, &room, input.data, input.size, Z_NO_COMPRESSION));
	capture_matrix_unpack(&matrix, nr_rows, (struct capture_bytes){ packed, room });
	capture_matrix_free(&matrix);
	free(packed);
}

static void execute(sqlite3 *db, char *sql)
{
	assert(!sqlite3_exec(db, sql, NULL, NULL, NULL));
	sqlite3_free(sql);
}

static void add_column(struct stored *stored, sqlite3 *db, const char *table, const char *column,
		       bool is_text)
{
	char *sql = sqlite3_mprintf("SELECT rowid FROM %s ORDER BY rowid LIMIT 6", table);
	sqlite3_stmt *rows;

	assert(!sqlite3_prepare_v2(db, sql, -1, &rows, NULL));
	while (sqlite3_step(rows) == SQLITE_ROW && stored->nr_cells < MAX_CELLS)
		stored->cells[stored->nr_cells++] = (struct cell){ strdup(table), strdup(column),
								   sqlite3_column_int(rows, 0),
								   is_text };
	sqlite3_finalize(rows);
	sqlite3_free(sql);
}

static void load_capture(struct stored *stored, const char *path)
{
	sqlite3_stmt *columns;
	sqlite3 *db;

	assert(!sqlite3_open(path, &db));
	assert(!sqlite3_prepare_v2(db,
				   "SELECT t.name, c.name, c.type = 'TEXT' FROM sqlite_schema t, "
				   "pragma_table_info(t.name) c WHERE c.name != 'id'",
				   -1, &columns, NULL));
	while (sqlite3_step(columns) == SQLITE_ROW) {
		const char *table = (const char *)sqlite3_column_text(columns, 0);
		const char *column = (const char *)sqlite3_column_text(columns, 1);

		if (strcmp(column, "crc") != 0)
			add_column(stored, db, table, column, sqlite3_column_int(columns, 2));
		else
			execute(db, sqlite3_mprintf("UPDATE %s SET crc = 0", table));
	}
	sqlite3_finalize(columns);
	stored->image = sqlite3_serialize(db, "main", &stored->size, 0);
	sqlite3_close(db);
}

static void change_cell(sqlite3 *db, const struct cell *cell, unsigned int how, __u64 value)
{
	char *sql;

	if (how % 16 == 1)
		sql = sqlite3_mprintf("DELETE FROM %s WHERE id >= %d", cell->table, cell->row);
	else if (cell->is_text && how % 16 == 3)
		sql = sqlite3_mprintf("UPDATE %s SET %s = printf('%%.*c', %d, 'x') WHERE id = %d",
				      cell->table, cell->column, (int)(value % 5000), cell->row);
	else if (cell->is_text)
		sql = sqlite3_mprintf("UPDATE %s SET %s = %Q WHERE id = %d", cell->table,
				      cell->column, texts[value % XPMU_COUNT(texts)], cell->row);
	else
		sql = sqlite3_mprintf("UPDATE %s SET %s = %lld WHERE id = %d", cell->table,
				      cell->column, value, cell->row);
	execute(db, sql);
}

static void write_changed(const struct stored *stored, struct input *input)
{
	sqlite3 *db;

	write_file("whole", stored->image, stored->size);
	assert(!sqlite3_open(write_file("changed", stored->image, stored->size), &db));
	execute(db, sqlite3_mprintf("PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF"));
	for (size_t i = 0; i < MAX_CHANGES && input->size; i++) {
		unsigned int how = take_number(input, 1);
		size_t where = take_number(input, 2);
		__u64 value = take_value(input);

		if (how % 2)
			change_cell(db, &stored->cells[where % stored->nr_cells], how, value);
		else
			word_changes[i] = (struct word_change){ 1 + how / 2 % 4, where, value };
	}
	sqlite3_close(db);
}

static void hand_back(void)
{
	memcpy(shared->counters, __start___sancov_cntrs, NR_COUNTERS);
	shared->has_exited = true;
	_exit(EXIT_SUCCESS);
}

static void run_command(const struct stored *stored, const char *command, struct input *input)
{
	char *argv[MAX_WORDS], *words = strdup(command);
	int argc = 0;

	setrlimit(RLIMIT_CPU, &(struct rlimit){ MAX_CPU_S, MAX_CPU_S });
	assert(freopen("/dev/null", "w", stdout) && freopen("messages", "w", stderr));
	setbuf(stderr, NULL);
	fprintf(stderr, "xpmu %s changed\n", command);
	write_changed(stored, input);
	while (words)
		argv[argc++] = strsep(&words, " ");
	argv[argc++] = "changed";
	argv[argc] = NULL;
	unlink("out");
	atexit(hand_back);
	if (command[0] == 'm')
		exit(cmd_metrics(argc, argv));
	exit(command[0] == 'd' ? cmd_diff(argc, argv) : cmd_report(argc, argv));
}

static void prepare(void)
{
	glob_t paths;

	assert(!glob("*.xpmu", 0, NULL, &paths) && paths.gl_pathc <= MAX_CAPTURES);
	for (; nr_captures < paths.gl_pathc; nr_captures++)
		load_capture(&captures[nr_captures], paths.gl_pathv[nr_captures]);
	globfree(&paths);
	shared = mmap(NULL, sizeof(*shared) + NR_COUNTERS, PROT_READ | PROT_WRITE,
		      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	assert(shared != MAP_FAILED);
}

void fuzz_capture(const __u8 *data, size_t size)
{
	struct input input = { data, size };
	size_t which = take_number(&input, 1), command = take_number(&input, 1);
	pid_t child;

	if (!shared)
		prepare();
	shared->has_exited = false;
	child = fork();
	assert(child >= 0);
	if (!child)
		run_command(&captures[which % nr_captures],
			    commands[command % XPMU_COUNT(commands)], &input);
	while (waitpid(child, NULL, 0) < 0)
		assert(errno == EINTR);
	/* If not, the file "messages" says why. */
	assert(shared->has_exited);
	memcpy(__start___sancov_cntrs, shared->counters, NR_COUNTERS);
}
