/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A process that has loaded code connects to this socket, and waits until the recorder hangs up.
 * The number in its name is that of %XPMU_MARKS_VARIABLE.
 */
#ifndef XPMU_BRACKETS_LOADER_H
#define XPMU_BRACKETS_LOADER_H

#define LOADER_SOCKET "xpmu-loader"
#define LOADER_LIBRARY "xpmu-loader.so"

#endif
