/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The commands, in the order of `xpmu --help`. COMMAND(name, ...) is carried out by
 * `int cmd_name(int argc, char **argv)` in name.c, whose argv[0] is the name.
 */
COMMAND(list, "Show devices and their counters")
COMMAND(stat, "Count over a command, a process or a span of time")
COMMAND(top, "Show counters, metrics and the processes on each GPU, live")
COMMAND(record, "Sample counters over time into a capture")
COMMAND(functions, "Count and time every call of every function of a program")
COMMAND(itrace, "Record every instruction of one call, and the memory that it touches")
COMMAND(callgraph, "Record the whole call tree of one call of a function")
COMMAND(exclude, "Keep the list of functions not to hook")
COMMAND(bracket, "Add or remove brackets on functions of a running recording")
COMMAND(frames, "Time the draws of a frame, and find what bounds it by experiment")
COMMAND(report, "Show a capture as text, data, a web page or a trace")
COMMAND(diff, "Compare two captures")
COMMAND(metrics, "Compute metrics and advice from a capture or a CSV file")
COMMAND(eval, "Print the value of a formula")
COMMAND(daemon, "Feed the module the GPUs that only user space can read")
COMMAND(serve, "Serve counters and metrics to Prometheus")
COMMAND(doctor, "Explain what is missing, and how to fix it")
