/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Prometheus's conventions: names, base units, and the escapes of its text format. */
#ifndef XPMU_SERVE_NAMING_H
#define XPMU_SERVE_NAMING_H

#include <stdbool.h>
#include <stdio.h>
#include <xpmu.h>

/* A value times @factor is in the unit that @name ends in. */
struct serve_family {
	char name[3 * XPMU_NAME_SIZE];
	double factor;
	bool is_total;
};

/* @area is "gpu", "cpu" or "metric". */
struct serve_family serve_family_of(const char *area, const char *name, const char *unit,
				    bool is_total);

/* Writes the HELP and TYPE lines. */
void serve_write_heading(FILE *out, const char *family, const char *help, bool is_total);

/* Writes ,NAME="VALUE", or nothing for an empty value, which to Prometheus is the same. */
void serve_write_label(FILE *out, const char *name, const char *value);

/* Writes the labels that every series starts with. @device may be NULL. */
void serve_write_identity(FILE *out, const struct xpmu_device_info *device, bool simulated);

#endif
