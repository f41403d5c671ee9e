/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The brackets and frames of a capture of counters (docs/capture-format-brackets.md). Errors are as
 * in libxpmu.
 */
#ifndef XPMU_CAPTURE_BRACKETS_H
#define XPMU_CAPTURE_BRACKETS_H

#include "matrix.h"

#define BRACKET_MAX_COLUMNS 64
#define BRACKET_MAX_NAMES 4096
#define BRACKET_MAX_THREADS 65536
#define BRACKET_MAX_ROWS 4096
#define BRACKET_THREAD_NAME_SIZE 16

enum bracket_type {
	BRACKET_MARKED,
	BRACKET_FUNCTION,
	BRACKET_FRAME,
};

/* With any but the first, the real end is unknown. */
enum bracket_ending {
	BRACKET_COMPLETE,
	BRACKET_UNWOUND,
	BRACKET_UNFINISHED,
	/* It was followed only as far as its tail jump. */
	BRACKET_JUMPED,
};

/* @module is a function's file, and otherwise empty. */
struct bracket_name {
	__u32 type;
	char name[XPMU_TEXT_SIZE];
	char module[XPMU_TEXT_SIZE];
};

struct bracket_thread {
	__u32 process;
	__u32 thread;
	char name[BRACKET_THREAD_NAME_SIZE];
};

/**
 * struct bracket - one instance, which is also a row of a matrix
 * @name: an index of the capture's names.
 * @process: its id.
 * @thread: the same.
 * @depth: how many of its type enclose it on that thread.
 * @ending: an &enum bracket_ending.
 * @start_ns: since the start of the run.
 * @length_ns: by the wall clock.
 * @measured: a bit for each column whose counter was read at both ends.
 * @inexact: a bit for each of those that is an estimate.
 * @counts: the change in each of those; 0 in other columns.
 */
struct bracket {
	__u64 name;
	__u64 process;
	__u64 thread;
	__u64 depth;
	__u64 ending;
	__u64 start_ns;
	__u64 length_ns;
	__u64 measured;
	__u64 inexact;
	__u64 counts[];
};

#define BRACKET_WORDS (sizeof(struct bracket) / sizeof(__u64))

struct bracket_block {
	__u32 nr_brackets;
	__u64 lost;
	bool is_last;
	struct capture_bytes brackets;
};

/* Of a __u32 that is a counter's index, and of struct bracket_name, _thread and _block. */
extern const struct capture_table bracket_column_table, bracket_name_table, bracket_thread_table,
	bracket_block_table;

/**
 * struct capture_brackets - all but the instances, which stay in the file
 * @capture: whose they are.
 * @columns: the counter of each.
 * @nr_columns: how many.
 * @names: as printable text.
 * @nr_names: how many.
 * @threads: those whose names are known.
 * @nr_threads: how many.
 * @nr_blocks: that walks read.
 * @count: of instances.
 * @lost: those that could not be recorded.
 */
struct capture_brackets {
	const struct capture *capture;
	__u32 *columns;
	size_t nr_columns;
	struct bracket_name *names;
	size_t nr_names;
	struct bracket_thread *threads;
	size_t nr_threads;
	__u64 nr_blocks;
	__u64 count;
	__u64 lost;
};

/* A capture without the tables has none. Free @brackets whatever this returns. */
int capture_brackets_read(const struct capture *capture, struct capture_brackets *brackets);
void capture_brackets_free(struct capture_brackets *brackets);

/* Visits them as they were stored. A result other than 0 ends the walk, and is returned. */
int capture_brackets_walk(const struct capture_brackets *brackets,
			  int (*visit)(const struct bracket *bracket, void *data), void *data);

struct bracket_writer;

/* The tables are made only once there is something to put in them. @columns must last. */
int bracket_writer_create(struct capture_file *file, const __u32 *columns, size_t nr_columns,
			  struct bracket_writer **created);
void bracket_writer_free(struct bracket_writer *writer);

/* Returns the name's index. Past the limit, names of one type share one. */
int bracket_writer_name(struct bracket_writer *writer, enum bracket_type type, const char *name,
			const char *module);

/* A thread keeps its first name. */
int bracket_writer_thread(struct bracket_writer *writer, const struct bracket_thread *thread);

/* Takes the measured ones of @counts, instead of @bracket's own. */
int bracket_writer_add(struct bracket_writer *writer, const struct bracket *bracket,
		       const __u64 *counts);
void bracket_writer_lose(struct bracket_writer *writer, __u64 count);
int bracket_writer_flush(struct bracket_writer *writer, bool is_last);

/* So far. */
__u64 bracket_writer_count(const struct bracket_writer *writer);
__u64 bracket_writer_lost(const struct bracket_writer *writer);

#endif
