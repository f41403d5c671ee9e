# SPDX-License-Identifier: GPL-2.0-or-later
CLI_ASSETS += callgraph_page
callgraph_page_FILES := $(addprefix userspace/callgraph/,callgraph.html callgraph.css timeline.js \
	callgraph.js) userspace/summary/kit.js userspace/summary/kit.css userspace/report/page.css
