# SPDX-License-Identifier: GPL-2.0-or-later
#
#   make            build/bin/xpmu, build/lib/libxpmu.*, and the module where headers exist
#   make install    and `make uninstall`; both take PREFIX and DESTDIR (docs/installing.md)
#   make demo       count a real GPU driver's work in a guest
#   make check      linters and every test; TESTS='PATTERN...' runs some (docs/testing.md)
#   make check-install  build the Debian packages, and install them in guests
#   make stress     the long stress run, fuzzing and limits (docs/stress.md)
#   make bench      benchmarks
#   make lint       linters only; `make format` lays the C files out. Both take FILES='PATH...'.
#   make packages   install the Debian packages that all this needs
#   make clean
#
#   O=DIR           build in DIR instead of build/ (or set XPMU_BUILD in the environment)
#   KDIR=DIR        build the module against these headers, not the running kernel's
#   V=1             show commands
#   WERROR=1        fail on warnings
#   CC, CPPFLAGS, CFLAGS and LDFLAGS mean what they usually do.
#
# Sources are found by wildcard. A folder of userspace/ or tests/ names its dependencies in a
# build.mk, by appending pkg-config names to a *_PKGS variable and linker flags to a *_LIBS one:
#
#   LIB_PKGS, LIB_LIBS      libxpmu, and so everything else
#   CLI_PKGS, CLI_LIBS      the xpmu command and its subjects, and so the tests
#   TEST_PKGS, TEST_LIBS    every test program
#   NAME_PKGS, NAME_LIBS    the test program or tool built from NAME.c
#   NAME_CFLAGS             compiler flags for any file called NAME.c
#   LIB_ASSETS, CLI_ASSETS  files to embed (mk/assets.mk)
#
# Code under userspace/*/injected/ runs in profiled programs, and is not linked into xpmu. Such
# products have their rules in the folder's rules.mk.

MAKEFLAGS += --no-builtin-rules --no-print-directory
.DELETE_ON_ERROR:
.DEFAULT_GOAL := all

BUILD := $(or $(O),$(XPMU_BUILD),build)
# Scripts that recipes run find the build folder here.
export XPMU_BUILD := $(abspath $(BUILD))

ifeq ($(V),1)
quiet = @mkdir -p $(@D); set -x;
else
quiet = @mkdir -p $(@D); $(if $(findstring s,$(firstword -$(MAKEFLAGS))),,printf '  %-5s %s\n' $1 $@;)
endif

include mk/userspace.mk mk/module.mk mk/tests.mk mk/install.mk \
	$(wildcard userspace/*/rules.mk tests/*/rules.mk)

.PHONY: all demo check stress bench lint format packages clean FORCE

all: userspace module

demo: packages
	@tests/vm/run --gpu -- tests/vm/demo

check: packages
	@set -f; tests/run $(TESTS)

stress: packages
	@tests/stress/run

bench: packages
	@tests/bench/run

lint: packages
	@tests/lint/run $(FILES)

format:
	@tests/lint/run --format $(FILES)

packages:
	@scripts/install-packages

clean:
	rm -rf $(BUILD)
