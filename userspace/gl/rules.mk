# SPDX-License-Identifier: GPL-2.0-or-later
# The OpenGL layer, and the same with apitrace beneath it.
ifndef SYSROOT
GL_TRACER_SOURCES := $(wildcard userspace/gl/injected/tracer*.c)
GL_LAYER_SOURCES := $(filter-out $(GL_TRACER_SOURCES),$(wildcard userspace/gl/injected/*.c)) \
	userspace/frames/injected/client.c userspace/lib/marks.c userspace/lib/marks_meter.c
GL_LAYERS := $(OUT)/lib/xpmu/libxpmu-gl.so $(OUT)/lib/xpmu/libxpmu-gl-trace.so

# These two work only if a call that ends a function becomes a jump.
GL_JUMP_CFLAGS := -O2 -foptimize-sibling-calls -fno-sanitize=all -fno-stack-protector
interpose_CFLAGS := $(GL_JUMP_CFLAGS)
tracer_jumps_CFLAGS := $(GL_JUMP_CFLAGS) -g0 -isystem $(OUT)/obj/userspace/gl

$(OUT)/obj/userspace/gl/gl_names.h: userspace/gl/list-names
	$(call quiet,GEN) $< $(foreach name,GL EGL GLESv2 GLESv1_CM, \
		$(shell $(CC) -print-file-name=lib$(name).so)) >$@

$(call objects_of,userspace/gl/injected/tracer_jumps.c): $(OUT)/obj/userspace/gl/gl_names.h
$(OUT)/lib/xpmu/libxpmu-gl-trace.so: $(call objects_of,$(GL_TRACER_SOURCES))

$(GL_LAYERS): $(call objects_of,$(GL_LAYER_SOURCES)) userspace/gl/injected/exports.map
	$(call quiet,LD) $(link) -shared -pthread -Wl,-z,defs,-z,nodelete,-Bsymbolic-functions \
		-Wl,--version-script=userspace/gl/injected/exports.map

userspace: $(GL_LAYERS)
endif
