# SPDX-License-Identifier: GPL-2.0-or-later
CLI_PKGS += libdw libelf liblzma
CLI_LIBS += -liberty
