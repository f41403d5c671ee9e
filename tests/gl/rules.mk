# SPDX-License-Identifier: GPL-2.0-or-later
# The scene program, once loading GL at run time and once linked to it.
ifndef SYSROOT
GL_SCENE_OBJECTS := $(call objects_of,tests/gl/main.c tests/gl/scenes.c)

$(OUT)/obj/tests/gl/window-linked.o: tests/gl/window.c $(COMPILE_RECORD)
	$(call quiet,CC) $(CC) $(call cflags_of,$<) -DLINKED $(DEPEND_FLAGS) -c -o $@ $<

$(OUT)/tests/bin/gl_scene: $(GL_SCENE_OBJECTS) $(OUT)/obj/tests/gl/window.o
	$(call quiet,LD) $(link) $(call pkg_libs,x11 zlib) -pthread

$(OUT)/tests/bin/gl_scene_linked: $(GL_SCENE_OBJECTS) $(OUT)/obj/tests/gl/window-linked.o
	$(call quiet,LD) $(link) $(call pkg_libs,gl egl x11 zlib) -pthread

$(OUT)/tests/bin/gl_lookups: $(call objects_of,tests/gl/lookups.c tests/gl/window.c)
	$(call quiet,LD) $(link) $(call pkg_libs,x11) -pthread

driver_model_CFLAGS := -fPIC
$(OUT)/tests/bin/gl-model.so: $(call objects_of,tests/gl/driver_model.c)
	$(call quiet,LD) $(link) -shared

programs: $(addprefix $(OUT)/tests/bin/,gl_scene gl_scene_linked gl_lookups gl-model.so)

$(OUT)/tests/bin/gl-stub32.so: tests/gl/stub32.c $(COMPILE_RECORD)
	$(call quiet,CC32) $(CC) -m32 $(call cflags_of,$<) $(MULTIARCH_INCLUDE) -DDRIVER -fPIC \
		-shared -Wl,-soname,$(@F) -o $@ $<

$(OUT)/tests/bin/gl_stub32: tests/gl/stub32.c $(OUT)/tests/bin/gl-stub32.so
	$(call quiet,CC32) $(CC) -m32 $(call cflags_of,$<) $(MULTIARCH_INCLUDE) -o $@ $^ \
		'-Wl,-rpath,$$ORIGIN'

programs: $(if $(GL_LINKS),$(OUT)/tests/bin/gl_stub32)
endif
