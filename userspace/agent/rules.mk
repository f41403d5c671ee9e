# SPDX-License-Identifier: GPL-2.0-or-later
# The agent runs between any two instructions of another program, so it takes none of CFLAGS.

AGENT_FILES := $(wildcard userspace/agent/injected/*) userspace/agent/probes.h
AGENT_FLAGS_aarch64 := -mcmodel=tiny -mno-outline-atomics -mbranch-protection=none \
	$(addprefix -ffixed-x,10 11 12 13 14 15 16 17 18)
AGENT_FLAGS_x86_64 := -fcf-protection=none -mpreferred-stack-boundary=3
AGENT_FLAGS = -std=gnu11 -D_GNU_SOURCE -I. -Wall -Wextra $(if $(WERROR),-Werror) -O2 -flto \
	-ffreestanding -fno-strict-aliasing -mgeneral-regs-only -fPIE -fvisibility=hidden \
	-fno-stack-protector -fno-asynchronous-unwind-tables -fomit-frame-pointer \
	$(AGENT_FLAGS_$(firstword $(subst -, ,$(shell $(CC) -dumpmachine))))

$(OUT)/agent/agent.elf: $(AGENT_FILES) userspace/agent/rules.mk $(COMPILE_RECORD)
	$(call quiet,LD) $(CC) $(AGENT_FLAGS) -nostdlib -static -Wl,--build-id=none,-e,agent_image \
		-T $(filter %.lds,$^) -o $@ $(filter %.c %.S,$^)

$(OUT)/agent/agent.bin: $(OUT)/agent/agent.elf
	$(call quiet,COPY) $$($(CC) -print-prog-name=objcopy) -O binary -j .text $< $@
