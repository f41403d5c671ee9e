# SPDX-License-Identifier: GPL-2.0-or-later
CLI_PKGS += libelf
ifeq ($(firstword $(subst -, ,$(shell $(CC) -dumpmachine))),x86_64)
CLI_LIBS += -lZydis
endif
