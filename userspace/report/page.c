// SPDX-License-Identifier: GPL-2.0-or-later
#include <string.h>

#include "page.h"

static const char head[] =
	"<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
	"<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
	"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
	"script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:\">\n";

void report_write_page(FILE *out, const struct xpmu_asset *assets,
		       void (*write_data)(FILE *out, const void *data), const void *data)
{
	const char *text = assets[0].data, *mark;

	fputs(head, out);
	while ((mark = strstr(text, "{{"))) {
		const struct xpmu_asset *asset = assets;

		fwrite(text, 1, mark - text, out);
		while (asset->name && strncmp(mark + 2, asset->name, strlen(asset->name)) != 0)
			asset++;
		if (asset->name)
			fputs(asset->data, out);
		else
			write_data(out, data);
		text = strstr(mark, "}}") + 2;
	}
	fputs(text, out);
}
