// SPDX-License-Identifier: GPL-2.0-or-later
/* The tables of docs/capture-format-itrace.md. Stored captures depend on every column. */
#include <stdlib.h>

#include "trace.h"
#include "userspace/capture/run.h"

#define STEP_WORDS (sizeof(struct itrace_step) / sizeof(__u64))

#define ROW struct itrace
static const struct capture_column call_columns[] = {
	CAPTURE_NUMBER("tid", tid, 0),
	CAPTURE_NUMBER("outcome", outcome, ITRACE_NR_OUTCOMES - 1),
	CAPTURE_NUMBER("nr_signals", nr_signals, 0),
	CAPTURE_NUMBER("nr_executed", nr_executed, ITRACE_MAX_INSTRUCTIONS),
	CAPTURE_NUMBER("nr_steps", nr_steps, 0),
	CAPTURE_NUMBER("nr_functions", nr_functions, ITRACE_MAX_INSTRUCTIONS),
	CAPTURE_NUMBER("nr_instructions", nr_instructions, ITRACE_MAX_INSTRUCTIONS),
	{},
};
#undef ROW

#define ROW struct itrace_function
static const struct capture_column function_columns[] = {
	CAPTURE_FIELD("name", name, STRING),
	CAPTURE_FIELD("module", module, STRING),
	{},
};
#undef ROW

#define ROW struct itrace_instruction
static const struct capture_column instruction_columns[] = {
	CAPTURE_NUMBER("address", address, 0),
	CAPTURE_NUMBER("function", function, 0),
	CAPTURE_NUMBER("function_offset", offset, 0),
	CAPTURE_NUMBER("class", class, ITRACE_NR_CLASSES - 1),
	CAPTURE_FIELD("mnemonic", mnemonic, STRING),
	CAPTURE_FIELD("disassembly", text, STRING),
	CAPTURE_FIELD("file", file, STRING),
	CAPTURE_NUMBER("line", line, 0),
	{},
};
#undef ROW

static const struct capture_table call_table = { "traced_call", call_columns, false };
static const struct capture_table function_table = { "functions", function_columns, false };
static const struct capture_table instruction_table = { "instructions", instruction_columns,
							false };
static const struct capture_table step_table = { "steps", capture_packed_columns, false };

const char *itrace_class_name(enum itrace_class class)
{
	static const char *const names[ITRACE_NR_CLASSES] = {
		[ITRACE_OTHER] = "other",
		[ITRACE_INTEGER] = "integer",
		[ITRACE_MOVE] = "move",
		[ITRACE_LOAD] = "load",
		[ITRACE_STORE] = "store",
		[ITRACE_BRANCH] = "branch",
		[ITRACE_CALL] = "call",
		[ITRACE_RETURN] = "return",
		[ITRACE_VECTOR] = "float and vector",
		[ITRACE_STRING] = "string",
		[ITRACE_ATOMIC] = "atomic",
		[ITRACE_SYSTEM] = "system",
		[ITRACE_NOP] = "nop and hint",
	};

	return names[class];
}

const char *itrace_outcome_text(enum itrace_outcome outcome)
{
	static const char *const texts[ITRACE_NR_OUTCOMES] = {
		[ITRACE_RETURNED] = "the call returned",
		[ITRACE_UNWOUND] = "an exception or a longjmp left the call",
		[ITRACE_AT_LIMIT] = "it reached the limit",
		[ITRACE_INTERRUPTED] = "xpmu was interrupted",
		[ITRACE_THREAD_ENDED] = "the thread ended, or started another program",
		[ITRACE_HANDLER_LEFT] = "a signal's handler did not return",
		[ITRACE_FAILED] = "stepping failed",
	};

	return texts[outcome];
}

void itrace_free(struct itrace *trace)
{
	capture_packed_end(&trace->steps);
	for (size_t i = 0; trace->functions && i < trace->nr_functions; i++) {
		free(trace->functions[i].name);
		free(trace->functions[i].module);
	}
	for (size_t i = 0; trace->instructions && i < trace->nr_instructions; i++) {
		free(trace->instructions[i].mnemonic);
		free(trace->instructions[i].text);
		free(trace->instructions[i].file);
	}
	free(trace->functions);
	free(trace->instructions);
	capture_run_free(&trace->run);
	*trace = (struct itrace){};
}

int itrace_begin_writing(struct capture_file *file, struct itrace *trace)
{
	const struct capture_table *const tables[] = { &call_table, &function_table,
						       &instruction_table, &step_table, NULL };
	int error = capture_create_tables(file, tables);

	error = error ?: capture_table_write(file, &capture_run_table, &trace->run, 1, 0);
	return error ?: capture_packed_begin_writing(&trace->steps, file, &step_table, STEP_WORDS);
}

int itrace_write_step(struct itrace *trace, const struct itrace_step *step)
{
	const __u64 words[STEP_WORDS] = { step->instruction, step->flags, step->size,
					  step->address };

	trace->nr_steps++;
	trace->nr_executed += !(step->flags & ITRACE_MORE);
	trace->nr_bytes += step->size;
	return capture_packed_write(&trace->steps, words);
}

int itrace_end_writing(struct capture_file *file, struct itrace *trace)
{
	int error = capture_packed_flush(&trace->steps);

	capture_packed_end(&trace->steps);
	trace->steps = (struct capture_packed){};
	error = error ?: capture_table_write(file, &call_table, trace, 1, 0);
	error = error ?:
			capture_table_write(file, &function_table, trace->functions,
					    trace->nr_functions, sizeof(*trace->functions));
	error = error ?:
			capture_table_write(file, &instruction_table, trace->instructions,
					    trace->nr_instructions, sizeof(*trace->instructions));
	error = error ?: capture_file_commit(file);
	error = error ?: capture_file_keep(file);
	return error ?: capture_write_ending(file, &trace->ending);
}

static int check_rows(const struct capture_file *file, struct itrace *trace)
{
	if (!trace->nr_functions)
		return capture_damaged(file, "it has no function");
	for (size_t i = 0; i < trace->nr_functions; i++) {
		capture_make_printable(trace->functions[i].name);
		capture_make_printable(trace->functions[i].module);
	}
	for (size_t i = 0; i < trace->nr_instructions; i++) {
		struct itrace_instruction *instruction = &trace->instructions[i];

		if (instruction->function >= trace->nr_functions)
			return capture_damaged(file, "instruction %zu has no function", i);
		capture_make_printable(instruction->mnemonic);
		capture_make_printable(instruction->text);
		capture_make_printable(instruction->file);
	}
	return 0;
}

int itrace_read(struct capture_file *file, struct itrace *trace)
{
	int error = capture_read_run(file, ITRACE_KIND, &trace->run);

	error = error ?: capture_table_read(file, &call_table, trace, 1, 0);
	if (error)
		return error;
	trace->functions = calloc(trace->nr_functions + 1, sizeof(*trace->functions));
	trace->instructions = calloc(trace->nr_instructions + 1, sizeof(*trace->instructions));
	if (!trace->functions || !trace->instructions)
		return xpmu_no_memory();

	error = capture_table_read(file, &function_table, trace->functions, trace->nr_functions,
				   sizeof(*trace->functions));
	error = error ?:
			capture_table_read(file, &instruction_table, trace->instructions,
					   trace->nr_instructions, sizeof(*trace->instructions));
	error = error ?: check_rows(file, trace);
	error = error ?: capture_read_ending(file, &trace->ending);
	return error < 0 ? error : 0;
}

int itrace_walk(struct capture_file *file, const struct itrace *trace,
		int (*visit)(const struct itrace_step *step, __u64 number, void *data), void *data)
{
	struct capture_packed steps;
	int error = capture_packed_begin_reading(&steps, file, &step_table, STEP_WORDS);
	__u64 executed = 0, bytes_left = ITRACE_MAX_BYTES;

	for (__u64 i = 0; !error && i < trace->nr_steps; i++) {
		struct itrace_step step;
		const __u64 *words;

		error = capture_packed_read(&steps, &words);
		if (error)
			break;
		step = (struct itrace_step){ words[0], words[1], words[2], words[3] };
		executed += !(step.flags & ITRACE_MORE);
		if (step.instruction >= trace->nr_instructions || step.size > bytes_left ||
		    !executed || executed > trace->nr_executed)
			error = capture_damaged(file, "step %llu is impossible", i);
		else
			error = visit(&step, executed - 1, data);
		bytes_left -= step.size;
	}
	capture_packed_end(&steps);
	if (!error && executed != trace->nr_executed)
		return capture_damaged(file, "steps are missing");
	return error;
}
