# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Downloads Debian packages through a private apt state, so that other architectures and suites
# need no root and leave the machine's own apt and dpkg untouched.

apt_list_sources() {
	# shellcheck disable=SC2016 # apt expands these
	apt-get indextargets --format '$(REPO_URI) $(RELEASE)' "$@" \
		'Created-By: Packages' 'Component: main' | sort -u
}

# Prints "URI SUITE" for each Debian archive that the machine uses. Where apt's lists have been
# deleted, as in container images, origins are unknown and the suite's name has to do.
apt_machine_sources() {
	apt_list_sources 'Origin: Debian' | grep . ||
		apt_list_sources --no-release-info | grep -E ' bookworm(-updates|-security)?$'
}

# Prints the URI of the machine's mirror of the main Debian archive.
apt_machine_mirror() {
	apt_machine_sources | awk '$2 !~ /-/ { print $1; exit }'
}

# apt_open DIR ARCH: makes apt in this shell see only the "URI SUITE" lines on standard input.
apt_open() {
	local dir=$1 arch=$2 uri suite

	mkdir -p "$dir"/{lists/partial,archives/partial,empty}
	: >"$dir/status"
	while read -r uri suite; do
		echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $uri $suite main"
	done >"$dir/sources.list"
	if [[ ! -s $dir/sources.list ]]; then
		echo "apt knows no Debian archive: the guests need Debian 12" >&2
		return 1
	fi
	apt_dir=$dir
	apt_options=(
		-o "APT::Architecture=$arch" -o "APT::Architectures=$arch"
		-o "APT::Sandbox::User=$(id -un)" -o APT::Default-Release=
		-o "Dir::Cache=$dir" -o "Dir::Cache::archives=$dir/archives"
		-o "Dir::State=$dir" -o "Dir::State::lists=$dir/lists"
		-o "Dir::State::status=$dir/status"
		-o "Dir::Etc::sourcelist=$dir/sources.list" -o "Dir::Etc::sourceparts=$dir/empty"
		-o "Dir::Etc::preferences=$dir/status" -o "Dir::Etc::preferencesparts=$dir/empty"
		-o Acquire::Languages=none -o Acquire::Retries=3
	)
	apt-get "${apt_options[@]}" -qq update --error-on=any
}

# apt_depends PACKAGE REGEX: prints the direct dependencies whose names match.
apt_depends() {
	apt-cache "${apt_options[@]}" depends "$1" |
		awk '$1 ~ /Depends:$/ { print $2 }' | grep -E "$2"
}

# apt_unpack DEST PACKAGE...: unpacks exactly these packages.
apt_unpack() {
	(cd "$apt_dir/archives" && apt-get "${apt_options[@]}" -qq download "${@:2}")
	apt_unpack_downloads "$1"
}

# apt_unpack_closure DEST PACKAGE...: unpacks these packages and all they depend on.
apt_unpack_closure() {
	apt-get "${apt_options[@]}" -qq install --download-only --no-install-recommends "${@:2}"
	apt_unpack_downloads "$1"
}

apt_unpack_downloads() {
	local deb

	mkdir -p "$1"
	for deb in "$apt_dir"/archives/*.deb; do
		dpkg -x "$deb" "$1"
		rm "$deb"
	done
}
