// SPDX-License-Identifier: GPL-2.0-or-later
/* The GPU: 32-bit counters that saturate, and that each dump clears. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "model.h"

static FILE *open_beside(const struct model_file *file, const char *suffix, const char *mode)
{
	char path[PATH_MAX + 8];
	FILE *stream;

	snprintf(path, sizeof(path), "%s%s", file->node, suffix);
	stream = fopen(path, mode);
	if (!stream) {
		perror(path);
		abort();
	}
	return stream;
}

uint64_t model_get(const struct model_file *file, const char *key)
{
	FILE *stream = open_beside(file, "", "re");
	char name[64], number[64];
	uint64_t value = 0;

	while (fscanf(stream, "%63s %63s", name, number) == 2) {
		if (!strcmp(name, key))
			value = strtoull(number, NULL, 0);
	}
	fclose(stream);
	return value;
}

uint64_t model_instances(const struct model_file *file, int block)
{
	if (block < 2)
		return 1;
	return block == 2 ? (1ULL << model_get(file, "l2_slices")) - 1 : model_get(file, "cores");
}

static void record_call(const struct model_file *file, const char *call, const char *detail)
{
	FILE *calls = open_beside(file, ".calls", "ae");

	fprintf(calls, "%s %s\n", call, detail);
	fclose(calls);
}

void model_start(struct model_file *file, const char *interface)
{
	FILE *log = open_beside(file, ".log", "re");

	fseeko(log, 0, SEEK_END);
	file->log_offset = ftello(log);
	fclose(log);
	file->is_counting = true;
	record_call(file, "start", interface);
}

static unsigned int take_line(struct model_file *file, char *line)
{
	static const char *const events[] = {
		"reset\n", "reset-in-dump\n", "reset-for-good\n", "drop-block\n", "bad-offset\n",
	};
	unsigned long long field[4];
	uint32_t *counter;

	for (size_t i = 0; i < sizeof(events) / sizeof(*events); i++) {
		if (strcmp(line, events[i]) != 0)
			continue;
		if (1 << i & EVENT_ANY_RESET)
			memset(file->counters, 0, sizeof(file->counters));
		return 1 << i;
	}
	if (strncmp(line, "count ", 6) != 0)
		abort();
	line += 6;
	for (int i = 0; i < 4; i++)
		field[i] = strtoull(line, &line, 0);
	counter = &file->counters[field[0]][field[1]][field[2]];
	*counter = MIN(*counter + field[3], UINT32_MAX);
	return 0;
}

unsigned int model_dump(struct model_file *file)
{
	FILE *log = open_beside(file, ".log", "re");
	unsigned int events = 0;
	char line[128];

	memset(file->counters, 0, sizeof(file->counters));
	fseeko(log, file->log_offset, SEEK_SET);
	while (fgets(line, sizeof(line), log) && strchr(line, '\n')) {
		file->log_offset += strlen(line);
		events |= take_line(file, line);
	}
	fclose(log);
	record_call(file, "dump", "");
	return events;
}

size_t model_lay_out(const struct model_file *file, uint32_t *words)
{
	size_t length = 0;

	for (int block = 0; block < MODEL_BLOCKS; block++) {
		uint64_t present = model_instances(file, block);

		for (int slot = 0; slot < MODEL_INSTANCES && present >> slot;
		     slot++, length += 64) {
			/* Headers, and the slots of absent cores, hold nothing to be added up. */
			for (int i = 0; words && i < 64; i++)
				words[length + i] = i >= 4 && (present >> slot & 1) ?
							    file->counters[block][slot][i] :
							    0xdeadbeef;
		}
	}
	return length * 4;
}
