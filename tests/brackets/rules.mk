# SPDX-License-Identifier: GPL-2.0-or-later
# Programs whose brackets are known. Their code matters to the tests, so they take none of CFLAGS.

BRACKETED_FLAGS = $(CALLS_FLAGS) -I. -Iuserspace/lib/include
BRACKETED_SOURCES := tests/brackets/bracketed.c userspace/lib/marks.c userspace/lib/marks_meter.c
BRACKETED_FILES := $(BRACKETED_SOURCES) userspace/lib/marks.h userspace/lib/include/xpmu.h

$(OUT)/tests/bin/bracketed: $(BRACKETED_FILES)
	$(call quiet,CC) $(CC) $(BRACKETED_FLAGS) -o $@ $(BRACKETED_SOURCES)

$(OUT)/tests/bin/bracketed32: $(BRACKETED_FILES)
	$(call quiet,CC32) $(CC) -m32 $(BRACKETED_FLAGS) $(MULTIARCH_INCLUDE) -o $@ $(BRACKETED_SOURCES)

$(OUT)/tests/bin/bracketed-plugin.so: tests/brackets/plugin.cc
	$(call quiet,CXX) $(CXX) $(BRACKETED_FLAGS) -fPIC -shared -o $@ $<

$(OUT)/tests/bin/fenced_frames: tests/brackets/fenced_frames.c
$(OUT)/tests/bin/marks: examples/marks.c
$(addprefix $(OUT)/tests/bin/,fenced_frames marks): $(OUT)/lib/libxpmu.so
	$(call quiet,CC) $(CC) $(BRACKETED_FLAGS) $(call pkg_cflags,libdrm) -o $@ $(filter %.c,$^) \
		-L$(OUT)/lib -lxpmu -Wl,-rpath,'$$ORIGIN/../../lib'

programs: $(addprefix $(OUT)/tests/bin/,bracketed \
	$(if $(SYSROOT),,bracketed32 bracketed-plugin.so fenced_frames marks))
