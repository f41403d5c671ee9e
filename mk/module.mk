# SPDX-License-Identifier: GPL-2.0-or-later
# The module: `module` for this machine's kernel, `module-KERNEL` for one in tests/vm/cache.

KDIR ?= /lib/modules/$(shell uname -r)/build
CACHED_KERNELS := 6.1 6.12 debug next
MODULE_INPUTS := Kbuild $(wildcard uapi driver examples/kernel tests/kunit tests/modules)

# Variables from our command line, such as O and CFLAGS, would mean something else to Kbuild.
MAKEOVERRIDES :=
unexport O

# kbuild NAME HEADERS ARGUMENTS
# Kbuild writes beside its sources (before Linux 6.13, always), so it is given a tree of links.
define kbuild
set -e; headers=$2; tree=$(XPMU_BUILD)/module/$1; \
mkdir -p $$tree/examples $$tree/tests; \
find $$tree -xtype l -delete; \
$(foreach input,$(MODULE_INPUTS),cp -rsfT $(CURDIR)/$(input) $$tree/$(input);) \
$(MAKE) -C $$headers M=$$tree $3 modules
endef

.PHONY: module $(CACHED_KERNELS:%=module-%)

module:
ifneq ($(wildcard $(KDIR)/Makefile),)
	+@$(call kbuild,host,$(KDIR),$(if $(WERROR),KCFLAGS=-Werror))
else
	@echo "The module is not built: $(KDIR) has no kernel headers."
	@echo "Install them or set KDIR. xpmu also works without the module."
endif

# BTF would need pahole, and nothing reads it.
GUEST_KBUILD_FLAGS := XPMU_TESTS=y KCFLAGS=-Werror CONFIG_DEBUG_INFO_BTF_MODULES=

module-debug: GUEST_KBUILD_FLAGS += ARCH=arm64 CROSS_COMPILE=aarch64-linux-gnu-

$(CACHED_KERNELS:%=module-%): module-%:
	+@$(call kbuild,$*,$$(tests/vm/cache $*)/build,$(GUEST_KBUILD_FLAGS))

# This kernel has no list of symbols, so the script stands in for modpost's check of them.
PPC32_KBUILD_FLAGS := KCFLAGS=-Werror ARCH=powerpc CROSS_COMPILE=powerpc-linux-gnu- \
	KBUILD_MODPOST_WARN=1

.PHONY: module-ppc32
module-ppc32:
	+@$(call kbuild,ppc32,$$(tests/vm/cache ppc32)/build,$(PPC32_KBUILD_FLAGS))
	@tests/harness/libgcc-calls $(XPMU_BUILD)/module/ppc32/*.ko
	@powerpc-linux-gnu-gcc -D_GNU_SOURCE -I. -Wall -Wextra -Werror -fsyntax-only \
		examples/gx_owner.c

.PHONY: sparse
sparse:
	+@$(call kbuild,6.12,$$(tests/vm/cache 6.12)/build,$(GUEST_KBUILD_FLAGS) C=2 CF=-Wsparse-error)
