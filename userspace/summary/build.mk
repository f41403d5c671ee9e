# SPDX-License-Identifier: GPL-2.0-or-later
CLI_ASSETS += summary_page
summary_page_FILES := $(addprefix userspace/summary/,summary.html kit.js kit.css table.js details.js \
	summary.js) userspace/report/page.css
