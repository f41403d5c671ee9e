# SPDX-License-Identifier: GPL-2.0-or-later
CLI_LIBS += -lresolv
CLI_ASSETS += frames_catalog frames_page
frames_catalog_FILES := userspace/catalogs/frames.yaml
frames_page_FILES := userspace/frames/page.html userspace/report/page.css \
	userspace/frames/frames.css userspace/frames/page.js
# Not every writer of stb_image_write.h is used.
picture_CFLAGS := -Wno-unused-function
