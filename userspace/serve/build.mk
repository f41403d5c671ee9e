# SPDX-License-Identifier: GPL-2.0-or-later
CLI_PKGS += libevent_core libevent_extra
