# SPDX-License-Identifier: GPL-2.0-or-later
# Embeds files. A build.mk appends a NAME to LIB_ASSETS or CLI_ASSETS, and lists its files in
# NAME_FILES. C code then has them, in that order, in this table (userspace/lib/asset.h):
#
#   extern const struct xpmu_asset xpmu_NAME[];

assets_of = $(1:%=$(OUT)/assets/%.o)
LIB_OBJECTS += $(call assets_of,$(LIB_ASSETS))
SUBJECT_OBJECTS += $(call assets_of,$(CLI_ASSETS))

define embed
{ echo '#include "userspace/lib/asset.h"'; \
echo 'const struct xpmu_asset xpmu_$*[] = {'; \
for file in $($*_FILES); do \
	echo "{ \"$${file##*/}\", \"\""; \
	od -An -v -to1 $$file | sed 's/ /\\/g; s/.*/"&"/'; \
	echo ", $$(wc -c <$$file) },"; \
done; \
echo '{ 0 } };'; }
endef

# A wildcard's list can change without any file getting newer.
$(OUT)/assets/%.record: FORCE
	$(call record,$($*_FILES))

$(foreach name,$(LIB_ASSETS) $(CLI_ASSETS),$(eval \
	$(call assets_of,$(name)): $($(name)_FILES) $(OUT)/assets/$(name).record))

$(call assets_of,$(LIB_ASSETS) $(CLI_ASSETS)): $(OUT)/assets/%.o: $(COMPILE_RECORD) mk/assets.mk
	$(call quiet,EMBED) $(embed) | $(CC) -I. -fPIC $(CFLAGS) -xc -c -o $@ -
