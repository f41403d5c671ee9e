# SPDX-License-Identifier: GPL-2.0-or-later
CLI_ASSETS += itrace_page
itrace_page_FILES := $(addprefix userspace/itrace/,itrace.html itrace.css itrace.js) \
	userspace/report/page.css userspace/summary/kit.css userspace/summary/kit.js
ifeq ($(firstword $(subst -, ,$(shell $(CC) -dumpmachine))),aarch64)
CLI_LIBS += -lcapstone
endif
