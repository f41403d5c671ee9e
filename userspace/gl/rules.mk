# SPDX-License-Identifier: GPL-2.0-or-later
# The OpenGL layer, and the same with apitrace beneath it; on x86-64, also for 32-bit programs.
ifndef SYSROOT
GL_TRACER_OBJECTS := $(call objects_of,$(wildcard userspace/gl/injected/tracer*.c))
GL_LAYER_OBJECTS := $(filter-out $(GL_TRACER_OBJECTS),$(call objects_of, \
	$(wildcard userspace/gl/injected/*.c) userspace/frames/injected/client.c \
	userspace/lib/marks.c userspace/lib/marks_meter.c))
GL_LAYERS := $(OUT)/lib/xpmu/libxpmu-gl.so $(OUT)/lib/xpmu/libxpmu-gl-trace.so
GL_LDFLAGS := -shared -pthread -Wl,-z,defs,-z,nodelete,-Bsymbolic-functions \
	-Wl,--version-script=userspace/gl/injected/exports.map
gl_objects32 = $(1:$(OUT)/obj/%=$(OUT)/obj/gl32/%)

# These two work only if a call that ends a function becomes a jump.
GL_JUMP_CFLAGS := -O2 -foptimize-sibling-calls -fno-sanitize=all -fno-stack-protector
interpose_CFLAGS := $(GL_JUMP_CFLAGS)
tracer_jumps_CFLAGS := $(GL_JUMP_CFLAGS) -g0 -isystem $(OUT)/obj/userspace/gl

$(OUT)/obj/userspace/gl/gl_names.h: userspace/gl/list-names
	$(call quiet,GEN) $< $(foreach name,GL EGL GLESv2 GLESv1_CM, \
		$(shell $(CC) -print-file-name=lib$(name).so)) >$@

$(addsuffix userspace/gl/injected/tracer_jumps.o,$(OUT)/obj/ $(OUT)/obj/gl32/): \
	$(OUT)/obj/userspace/gl/gl_names.h
$(OUT)/lib/xpmu/libxpmu-gl-trace.so: $(GL_TRACER_OBJECTS)
$(OUT)/lib/xpmu/libxpmu-gl-trace-32.so: $(call gl_objects32,$(GL_TRACER_OBJECTS))

$(GL_LAYERS): $(GL_LAYER_OBJECTS) userspace/gl/injected/exports.map
	$(call quiet,LD) $(link) $(GL_LDFLAGS)

$(OUT)/obj/gl32/%.o: %.c $(COMPILE_RECORD)
	$(call quiet,CC32) $(CC) -m32 $(call cflags_of,$<) $(MULTIARCH_INCLUDE) $(DEPEND_FLAGS) -c -o $@ $<

$(GL_LAYERS:.so=-32.so): $(call gl_objects32,$(GL_LAYER_OBJECTS)) userspace/gl/injected/exports.map
	$(call quiet,LD32) $(link) -m32 $(GL_LDFLAGS)

userspace: $(GL_LAYERS)

# For every value that glibc gives $PLATFORM in LD_PRELOAD on such a machine.
ifneq ($(filter x86_64-%,$(shell $(CC) -dumpmachine)),)
GL_LINKS := $(foreach platform,x86_64 haswell xeon_phi i686, \
	$(GL_LAYERS:$(OUT)/lib/xpmu/%=$(OUT)/lib/xpmu/gl/$(platform)/%))

$(GL_LINKS): | $(GL_LAYERS) $(GL_LAYERS:.so=-32.so)
	$(call quiet,LN) ln -sf ../../$(if $(filter %/i686,$(@D)),$(@F:.so=-32.so),$(@F)) $@

userspace: $(GL_LINKS)
endif
endif
