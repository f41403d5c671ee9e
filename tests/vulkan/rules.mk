# SPDX-License-Identifier: GPL-2.0-or-later
# The scene program, and a layer that adds to lavapipe what it lacks.
ifndef SYSROOT
VK_SHADERS := STEP.comp GRID.vert PLAIN.frag COSTLY.frag COMBINED.frag SEPARATE.frag

$(OUT)/include/vulkan_shaders.h: tests/vulkan/scene.glsl
	$(call quiet,GLSL) for shader in $(VK_SHADERS); do \
		glslangValidator --quiet -V -S $${shader#*.} -D$${shader%.*} --vn $${shader%.*} \
			-o $@.part $< && sed 's/#pragma once//' $@.part || exit; done >$@

$(OUT)/obj/tests/vulkan/pipelines.o: $(OUT)/include/vulkan_shaders.h

$(OUT)/tests/bin/vk_scene: $(call objects_of,$(addprefix tests/vulkan/,main.c gpu.c pipelines.c))
	$(call quiet,LD) $(link) $(call pkg_libs,vulkan x11) -pthread

$(OUT)/tests/bin/vk_orders: $(call objects_of,tests/vulkan/orders.c userspace/vulkan/gfxr.c) \
		$(OUT)/lib/libxpmu.a
	$(call quiet,LD) $(link) $(LIB_LDLIBS)

$(OUT)/obj/tests/vulkan/model.o: private BASE_CFLAGS += -fPIC
$(OUT)/tests/bin/vk-model.so: $(OUT)/obj/tests/vulkan/model.o
	$(call quiet,LD) $(link) -shared

programs: $(addprefix $(OUT)/tests/bin/,vk_scene vk_orders vk-model.so)

$(OUT)/tests/bin/vk_stub32: tests/vulkan/stub32.c userspace/vulkan/injected/chains.h $(COMPILE_RECORD)
	$(call quiet,CC32) $(CC) -m32 $(call cflags_of,$<) $(MULTIARCH_INCLUDE) -o $@ $<

programs: $(if $(filter 32,$(VULKAN_BITS)),$(OUT)/tests/bin/vk_stub32)
endif
