/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * An instruction trace (docs/capture-format-itrace.md). Rows refer to each other by index. The steps
 * are streamed, and the rest is in memory. Errors are as in libxpmu.
 */
#ifndef XPMU_ITRACE_TRACE_H
#define XPMU_ITRACE_TRACE_H

#include "userspace/capture/packed.h"

#define ITRACE_KIND "itrace"
#define ITRACE_MAX_INSTRUCTIONS 100000000
/* Of all accesses together. A string instruction can touch any number. */
#define ITRACE_MAX_BYTES (16ULL << 30)
/* Of one instruction: every other byte of the longest vector. */
#define ITRACE_MAX_ACCESSES 128

/* Captures keep these numbers. */
enum itrace_class {
	ITRACE_OTHER,
	ITRACE_INTEGER,
	ITRACE_MOVE,
	ITRACE_LOAD,
	ITRACE_STORE,
	ITRACE_BRANCH,
	ITRACE_CALL,
	ITRACE_RETURN,
	ITRACE_VECTOR,
	ITRACE_STRING,
	ITRACE_ATOMIC,
	ITRACE_SYSTEM,
	ITRACE_NOP,
	ITRACE_NR_CLASSES,
};

/* And these. Only after the first two is the trace the whole call. */
enum itrace_outcome {
	ITRACE_RETURNED,
	ITRACE_UNWOUND,
	ITRACE_AT_LIMIT,
	ITRACE_INTERRUPTED,
	ITRACE_THREAD_ENDED,
	ITRACE_HANDLER_LEFT,
	ITRACE_FAILED,
	ITRACE_NR_OUTCOMES,
};

#define ITRACE_READ (1U << 0)
#define ITRACE_WRITE (1U << 1)
#define ITRACE_PREFETCH (1U << 2)
/* It touched memory, but where is not known. */
#define ITRACE_UNKNOWN (1U << 3)
/* No new instruction, but a further access of the one before. */
#define ITRACE_MORE (1U << 4)

/* One run of @instruction, with ITRACE_* @flags. It touched @size bytes at @address, maybe none. */
struct itrace_step {
	__u64 instruction;
	__u64 flags;
	__u64 size;
	__u64 address;
};

/* @module is a path, or what the process calls memory that is of no file. */
struct itrace_function {
	char *name;
	char *module;
};

/**
 * struct itrace_instruction - one that ran, however often
 * @address: in the process.
 * @function: its index.
 * @offset: from that function's start.
 * @class: an &enum itrace_class.
 * @mnemonic: such as "add".
 * @text: all of it.
 * @file: of its source, or empty.
 * @line: in that, or 0.
 */
struct itrace_instruction {
	__u64 address;
	__u32 function;
	__u64 offset;
	__u32 class;
	char *mnemonic;
	char *text;
	char *file;
	__u32 line;
};

/**
 * struct itrace - zero it to begin with; it owns its arrays and their strings
 * @run: of ITRACE_KIND.
 * @ending: how the capture ended.
 * @tid: the thread that made the call.
 * @outcome: an &enum itrace_outcome.
 * @nr_signals: whose handlers ran during the call. Those are not traced.
 * @nr_executed: the steps without ITRACE_MORE.
 * @nr_steps: all of them.
 * @functions: the first is the one that was called.
 * @nr_functions: how many.
 * @instructions: in the order in which they first ran.
 * @nr_instructions: how many.
 * @steps: the table of those, while it is being written.
 * @nr_bytes: that the steps so far have touched, while it is.
 */
struct itrace {
	struct capture_run run;
	struct capture_ending ending;
	__u32 tid;
	__u32 outcome;
	__u64 nr_signals;
	__u64 nr_executed;
	__u64 nr_steps;
	struct itrace_function *functions;
	size_t nr_functions;
	struct itrace_instruction *instructions;
	size_t nr_instructions;
	struct capture_packed steps;
	__u64 nr_bytes;
};

const char *itrace_class_name(enum itrace_class class);

/* Completes "The trace ends where". */
const char *itrace_outcome_text(enum itrace_outcome outcome);

/* Before its file is closed. */
void itrace_free(struct itrace *trace);

/* Into a file from capture_file_create(). The end writes all but the steps, and keeps the file. */
int itrace_begin_writing(struct capture_file *file, struct itrace *trace);
int itrace_write_step(struct itrace *trace, const struct itrace_step *step);
int itrace_end_writing(struct capture_file *file, struct itrace *trace);

/* All but the steps. Text is valid UTF-8 without control characters. Free @trace in any case. */
int itrace_read(struct capture_file *file, struct itrace *trace);

/* Checks each step and visits it, with the @number of its instruction's run, from 0. */
int itrace_walk(struct capture_file *file, const struct itrace *trace,
		int (*visit)(const struct itrace_step *step, __u64 number, void *data), void *data);

#endif
