/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Brackets on functions, by uprobes. One thread may attach and detach while another takes the
 * brackets. Errors are as in libxpmu.
 */
#ifndef XPMU_BRACKETS_PROBES_H
#define XPMU_BRACKETS_PROBES_H

#include "columns.h"
#include "sink.h"
#include "userspace/symbols/symbols.h"

struct probes;

/* Loads the BPF programs, for @root and its descendants. @columns must last. */
int probes_open(pid_t root, const struct bracket_columns *columns, struct probes **opened);
void probes_close(struct probes *probes);

/* Brackets a function of the file @fd. Returns a number for the next two. */
int probes_attach(struct probes *probes, int fd, struct symbols_module *module, size_t function);

/* The function gets no more probes. After that, any thread may take them out, which is slow. */
void probes_retire(struct probes *probes, int number);
void probes_detach(struct probes *probes, int number);

/* For the thread that attaches: readable when probes_serve() has a probe to add. */
int probes_request_fd(const struct probes *probes);
void probes_serve(struct probes *probes);

/* Readable when probes_update() should not wait. */
int probes_fd(const struct probes *probes);
int probes_update(struct probes *probes, const struct bracket_sink *sink);

/* Takes the last brackets, and the calls that have not returned. */
int probes_stop(struct probes *probes, const struct bracket_sink *sink);

#endif
