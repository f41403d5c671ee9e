# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# A throwaway Debian system, in a mount namespace of the host or in a guest.

# shellcheck disable=SC2034 # for the scripts that source this
clean_environment=(env -i PATH=/usr/local/bin:/usr/sbin:/usr/bin HOME=/root LANG=C.UTF-8)

# make_root ENTRY OUT: the cache entry, made writable, becomes the current folder. It has OUT at /out.
make_root() {
	mount -t tmpfs scratch /mnt
	mkdir /mnt/{upper,work,root}
	mount -t overlay -o "lowerdir=$1,upperdir=/mnt/upper,workdir=/mnt/work" root /mnt/root
	cd /mnt/root || return
	mount --rbind /dev dev
	mount -m --bind "$2" out
}

# add_kernel ENTRY: as if its headers were installed.
add_kernel() {
	local modules

	modules=usr/lib/modules/$(<"$1/release")
	# The headers' Makefile has this path in it.
	mount -m --bind "$1" ".$1"
	ln -s "$1"/root/usr/src/linux-headers-* usr/src/
	ln -s "$1"/root/usr/lib/linux-kbuild-* usr/lib/
	# Without the kernel's own modules, which depmod would take minutes to read under emulation.
	mkdir -p "$modules/kernel"
	cp -P "$1"/modules/{build,source,modules.{order,dep,builtin,builtin.modinfo}} "$modules"

	mkdir -p usr/local/bin
	ln -sf /usr/bin/ccache usr/local/bin/x86_64-linux-gnu-gcc-12
	ln -sf /usr/bin/ccache usr/local/bin/gcc-12
	printf '%s\n' 'cache_dir = /out/ccache' 'temporary_dir = /tmp' 'depend_mode = true' \
		'inode_cache = false' 'sloppiness = file_stat_matches, file_stat_matches_ctime' >etc/ccache.conf
}
