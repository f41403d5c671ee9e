# SPDX-License-Identifier: GPL-2.0-or-later
# docs/installing.md describes these. There is no BINDIR, because xpmu in PREFIX/bin finds its
# layers in PREFIX/lib/xpmu.

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
MANDIR ?= $(PREFIX)/share/man
UNITDIR ?= $(PREFIX)/lib/systemd/system
UDEVDIR ?= $(PREFIX)/lib/udev/rules.d
# DKMS looks only in /usr/src, where an installation in a home folder cannot write.
DKMSDIR ?= $(if $(filter /usr /usr/local,$(abspath $(PREFIX))),/usr,$(PREFIX))/src

INSTALL_SETTINGS = $(foreach name,DESTDIR PREFIX LIBDIR INCLUDEDIR MANDIR UNITDIR UDEVDIR DKMSDIR, \
	'$(name)=$(subst ','\'',$($(name)))')

.PHONY: install uninstall check-install

install: userspace
	@env $(INSTALL_SETTINGS) dist/install $(OUT)

uninstall:
	@env $(INSTALL_SETTINGS) dist/install --remove

check-install: packages
	@tests/install/run
