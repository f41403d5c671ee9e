# SPDX-License-Identifier: GPL-2.0-or-later
$(call objects_of,userspace/brackets/probes.c): $(call skeletons_of,probes.bpf.c)

$(OUT)/lib/xpmu/xpmu-loader.so: $(call objects_of,userspace/brackets/injected/loader.c)
	$(call quiet,LD) $(link) -shared

userspace: $(OUT)/lib/xpmu/xpmu-loader.so
