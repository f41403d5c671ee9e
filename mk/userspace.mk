# SPDX-License-Identifier: GPL-2.0-or-later
# libxpmu and the xpmu command, for this machine or, given SYSROOT, for the arm64 guest.

CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
OUT := $(BUILD)

ifdef SYSROOT
OUT := $(BUILD)/arm64
override CC := aarch64-linux-gnu-gcc --sysroot=$(SYSROOT)
override AR := aarch64-linux-gnu-ar
override PKG_CONFIG := PKG_CONFIG_PATH= PKG_CONFIG_SYSROOT_DIR=$(SYSROOT) \
	PKG_CONFIG_LIBDIR=$(SYSROOT)/usr/lib/aarch64-linux-gnu/pkgconfig:$(SYSROOT)/usr/lib/pkgconfig:$(SYSROOT)/usr/share/pkgconfig \
	pkg-config
endif

FRAGMENTS := $(sort $(wildcard userspace/*/build.mk userspace/lib/*/build.mk tests/*/build.mk))
include $(FRAGMENTS)

sources_under = $(sort $(shell find $1 -name '*.c' ! -name '*.bpf.c' 2>/dev/null))
objects_of = $(1:%.c=$(OUT)/obj/%.o)
pkg_cflags = $(if $(strip $1),$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $1)))
pkg_libs = $(if $(strip $1),$(shell $(PKG_CONFIG) --libs $1))

LIB_SOURCES := $(call sources_under,userspace/lib driver/model)
CLI_SOURCES := $(call sources_under,userspace/cli)
INJECTED_SOURCES := $(call sources_under,$(wildcard userspace/*/injected))
SUBJECT_SOURCES := $(filter-out $(LIB_SOURCES) $(CLI_SOURCES) $(INJECTED_SOURCES), \
	$(call sources_under,userspace))
LIB_OBJECTS := $(call objects_of,$(LIB_SOURCES))
CLI_OBJECTS := $(call objects_of,$(CLI_SOURCES))
SUBJECT_OBJECTS := $(call objects_of,$(SUBJECT_SOURCES))

BASE_CFLAGS := -std=gnu11 -D_GNU_SOURCE -Wall -Wextra $(if $(WERROR),-Werror) -pthread \
	-I. -Iuserspace/lib/include $(call pkg_cflags,$(LIB_PKGS) $(CLI_PKGS))
LIB_LDLIBS := $(call pkg_libs,$(LIB_PKGS)) $(LIB_LIBS) -pthread
CLI_LDLIBS := $(call pkg_libs,$(CLI_PKGS)) $(CLI_LIBS) $(LIB_LDLIBS)

# cflags_of SOURCE
name_of = $(basename $(notdir $1))
cflags_of = $(BASE_CFLAGS) $(if $(filter $(LIB_SOURCES) $(INJECTED_SOURCES) tests/models/%,$1),-fPIC) \
	$(if $(filter tests/%,$1),$(TEST_CFLAGS)) $(call pkg_cflags,$($(call name_of,$1)_PKGS)) \
	$(CPPFLAGS) $(CFLAGS) $($(call name_of,$1)_CFLAGS)
link = $(CC) $(CFLAGS) -Wl,--as-needed $(LDFLAGS) -o $@ $(filter %.o,$^) $(filter %.a,$^)

# Scripts name the build folder by its full path, and users seldom do. A list of headers that was
# written under one name must hold under the other.
DEPEND_FLAGS = -MMD -MP -MT '$$(OUT)/$(subst $(abspath $(OUT))/,,$(abspath $@))'

# File times show neither a changed flag nor a deleted source. These two records do.
record = @mkdir -p $(@D); text='$(subst ','\'',$1)'; \
	[ "$$text" = "$$(cat $@ 2>/dev/null)" ] || printf '%s\n' "$$text" >$@
COMPILE_RECORD := $(OUT)/obj/compile.record
LINK_RECORD := $(OUT)/obj/link.record

$(COMPILE_RECORD): FORCE
	$(call record,$(CC) $(BASE_CFLAGS) $(CPPFLAGS) $(CFLAGS) $(value DEPEND_FLAGS))

$(LINK_RECORD): FORCE
	$(call record,$(LDFLAGS) $(LIB_SOURCES) $(CLI_SOURCES) $(SUBJECT_SOURCES) $(SUPPORT_SOURCES))

$(OUT)/obj/%.o: %.c $(COMPILE_RECORD) $(FRAGMENTS)
	$(call quiet,CC) $(CC) $(call cflags_of,$<) $(DEPEND_FLAGS) -c -o $@ $<

include mk/assets.mk mk/bpf.mk

$(OUT)/lib/libxpmu.a: $(LIB_OBJECTS) $(LINK_RECORD)
	$(call quiet,AR) rm -f $@ && $(AR) qcs $@ $(LIB_OBJECTS)

$(OUT)/lib/libxpmu.so.0: $(LIB_OBJECTS) userspace/lib/libxpmu.map $(LINK_RECORD)
	$(call quiet,LD) $(link) -shared -Wl,-soname,$(@F),-z,defs \
		-Wl,--version-script=userspace/lib/libxpmu.map $(LIB_LDLIBS)

$(OUT)/lib/libxpmu.so: $(OUT)/lib/libxpmu.so.0
	$(call quiet,LN) ln -sf $(<F) $@

$(OUT)/bin/xpmu: $(CLI_OBJECTS) $(SUBJECT_OBJECTS) $(OUT)/lib/libxpmu.a
	$(call quiet,LD) $(link) $(CLI_LDLIBS)

.PHONY: userspace
userspace: $(OUT)/bin/xpmu $(OUT)/lib/libxpmu.a $(OUT)/lib/libxpmu.so

-include $(shell find $(OUT)/obj -name '*.d' 2>/dev/null)
