// SPDX-License-Identifier: GPL-2.0-or-later
#include <ctype.h>
#include <wchar.h>

#include "driver/model/env.h"
#include "naming.h"

#define KIB 1024.0
#define MAX_CODE_POINT 0x10ffff

static const struct unit {
	const char *name;
	const char *base;
	double factor;
} units[] = {
	{ "ns", "seconds", 1e-9 },
	{ "us", "seconds", 1e-6 },
	{ "ms", "seconds", 1e-3 },
	{ "s", "seconds", 1 },
	{ "%", "ratio", 1e-2 },
	{ "Hz", "hertz", 1 },
	{ "kHz", "hertz", 1e3 },
	{ "MHz", "hertz", 1e6 },
	{ "GHz", "hertz", 1e9 },
	{ "B", "bytes", 1 },
	{ "bytes", "bytes", 1 },
	{ "KiB", "bytes", KIB },
	{ "MiB", "bytes", 1 << 20 },
	{ "GiB", "bytes", 1 << 30 },
	{ "B/s", "bytes_per_second", 1 },
	{ "bytes/s", "bytes_per_second", 1 },
	{ "MiB/s", "bytes_per_second", 1 << 20 },
	{ "MB/s", "bytes_per_second", 1e6 },
	{ "GB/s", "bytes_per_second", 1e9 },
	{ "GT/s", "transfers_per_second", 1e9 },
	{ "W", "watts", 1 },
	{ "J", "joules", 1 },
	{ "C", "celsius", 1 },
	{ "V", "volts", 1 },
	{ "A", "amperes", 1 },
	{ "RPM", "rpm", 1 },
	{ "cycles", "cycles", 1 },
	{},
};

/* Prometheus keeps these endings for other types than gauges. */
static const char *const reserved[] = { "total", "count", "sum", "bucket" };

static void append_word(struct serve_family *family, const char *word)
{
	size_t length = strlen(family->name);

	snprintf(family->name + length, sizeof(family->name) - length, "_%s", word);
}

struct serve_family serve_family_of(const char *area, const char *name, const char *unit,
				    bool is_total)
{
	struct serve_family family = { "xpmu", 1, is_total };
	char words[2 * XPMU_NAME_SIZE], *rest;
	const struct unit *known = units;

	while (known->name && strcmp(known->name, unit))
		known++;
	snprintf(words, sizeof(words), "%s", name);
	for (char *c = words; *c; c++)
		*c = isalnum((unsigned char)*c) ? tolower((unsigned char)*c) : '_';

	append_word(&family, area);
	for (char *word = strtok_r(words, "_", &rest); word; word = strtok_r(NULL, "_", &rest)) {
		bool is_unit = known->name &&
			       (!strcasecmp(word, unit) || !strcmp(word, known->base));

		if (!is_unit && (word != words || strcmp(word, area)))
			append_word(&family, word);
	}
	if (known->name) {
		family.factor = known->factor;
		if (!strstr(family.name, known->base))
			append_word(&family, known->base);
	}
	if (is_total)
		append_word(&family, "total");
	for (size_t i = 0; !is_total && i < XPMU_COUNT(reserved); i++) {
		if (!strcmp(strrchr(family.name, '_') + 1, reserved[i]))
			append_word(&family, "level");
	}
	return family;
}

/* Prometheus drops a whole scrape for one byte that is not UTF-8. */
static void write_escaped(FILE *out, const char *text, const char *special)
{
	size_t length;

	for (; *text; text += length) {
		wchar_t wide;

		length = mbrtowc(&wide, text, strnlen(text, 4), &(mbstate_t){});
		if (length > 4 || wide > MAX_CODE_POINT || (wide < ' ' && wide != '\n')) {
			fputs("\xef\xbf\xbd", out);
			length = 1;
		} else if (strchr(special, *text)) {
			fprintf(out, "\\%c", *text == '\n' ? 'n' : *text);
		} else {
			fwrite(text, 1, length, out);
		}
	}
}

void serve_write_heading(FILE *out, const char *family, const char *help, bool is_total)
{
	fprintf(out, "# HELP %s ", family);
	write_escaped(out, help, "\\\n");
	fprintf(out, "\n# TYPE %s %s\n", family, is_total ? "counter" : "gauge");
}

void serve_write_label(FILE *out, const char *name, const char *value)
{
	if (!value[0])
		return;
	fprintf(out, ",%s=\"", name);
	write_escaped(out, value, "\\\n\"");
	fputc('"', out);
}

void serve_write_identity(FILE *out, const struct xpmu_device_info *device, bool simulated)
{
	fprintf(out, "simulated=\"%s\"", simulated ? "true" : "false");
	if (!device)
		return;
	serve_write_label(out, "device", device->name);
	serve_write_label(out, "provider", device->id.provider);
	serve_write_label(out, "gpu", device->id.gpu);
	/* Prometheus has its own use for "instance". */
	serve_write_label(out, "gpu_instance", device->id.instance);
	serve_write_label(out, "driver", device->id.driver);
	serve_write_label(out, "model", device->id.model);
}
