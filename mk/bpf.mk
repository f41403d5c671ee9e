# SPDX-License-Identifier: GPL-2.0-or-later
# NAME.bpf.c gives NAME.skel.h, with `struct NAME_bpf`. A file that includes that is compiled with
# SKELETON_CFLAGS, and names it as a prerequisite: skeletons count as system headers, to keep
# warnings out of them, and -MMD leaves those out.

CLANG ?= clang
BPFTOOL ?= $(or $(shell command -v bpftool),/usr/sbin/bpftool)

BPF_FOLDERS := userspace/brackets tests/tools tests/bench
SKELETON_CFLAGS := -isystem $(OUT)/include
skeletons_of = $(patsubst %.bpf.c,$(OUT)/include/%.skel.h,$(notdir $1))

# Debian's gcc-multilib would supply <asm/*.h>, but it conflicts with the arm64 cross compiler.
MULTIARCH_INCLUDE = -idirafter /usr/include/$(shell gcc -print-multiarch)

vpath %.bpf.c $(BPF_FOLDERS)

.PRECIOUS: $(OUT)/include/%.bpf.o
$(OUT)/include/%.bpf.o: %.bpf.c $(COMPILE_RECORD)
	$(call quiet,BPF) $(CLANG) -target bpf -O2 -g -Wall $(if $(WERROR),-Werror) -I. \
		-DTARGET_$(firstword $(subst -, ,$(shell $(CC) -dumpmachine))) \
		$(MULTIARCH_INCLUDE) $(DEPEND_FLAGS) -MF $(OUT)/obj/$*.bpf.d -c -o $@ $<

$(OUT)/include/%.skel.h: $(OUT)/include/%.bpf.o
	$(call quiet,SKEL) { echo '// NOLINTBEGIN' && $(BPFTOOL) gen skeleton $< name $*_bpf && \
		echo '// NOLINTEND'; } >$@
