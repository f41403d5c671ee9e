# SPDX-License-Identifier: GPL-2.0-or-later
LIB_PKGS += expat
# Its pkg-config file asks for libyaml-dev, which only a static link needs.
LIB_LIBS += -lcyaml
LIB_ASSETS += mali_catalogs
mali_catalogs_FILES := $(addprefix userspace/catalogs/,mali-g77.yaml mali-g610.yaml mali-valhall.yaml)
