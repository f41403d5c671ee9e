/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The kinds of capture. KIND(name) is shown by `int report_name(int argc, char **argv)`, which
 * parses the command line of `xpmu report` itself. With COMPARED_KIND(name), diff_name() does the
 * same for `xpmu diff`.
 */
COMPARED_KIND(counters)
COMPARED_KIND(functions)
KIND(callgraph)
KIND(itrace)
COMPARED_KIND(frames)
