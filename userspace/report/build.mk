# SPDX-License-Identifier: GPL-2.0-or-later
CLI_PKGS += libRmath
CLI_ASSETS += report_page
DYGRAPHS ?= /usr/share/javascript/dygraphs
report_page_FILES := $(addprefix userspace/report/,page.html page.css page.js brackets.css brackets.js) \
	$(DYGRAPHS)/dygraph.min.js
