# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Debian packages: installed on the host, or unpacked without root for any suite and architecture.

# host_packages GROUP...: install what is missing from those groups of selftests/*/packages.host.
host_packages() {
	local group want=() missing sudo=()

	for group; do
		mapfile -t -O "${#want[@]}" want < <(
			awk -v group="$group" '$1 == group { for (i = 2; i <= NF; i++) print $i }' \
				"$TOP"/selftests/*/packages.host
		)
	done
	mapfile -t missing < <(comm -23 <(printf '%s\n' "${want[@]}" | sort -u) <(
		dpkg-query -W -f '${db:Status-Status} ${Package}\n' "${want[@]}" 2>/dev/null |
			sed -n 's/^installed //p' | sort -u
	))
	((${#missing[@]})) || return 0

	if ((EUID)); then
		sudo=(sudo)
		sudo true || die "as root, run: apt-get install ${missing[*]}"
	fi
	say "installing ${missing[*]}"
	mkdir -p "$CACHE/work"
	{
		flock 9
		logged "$CACHE/work/install.log" "installing packages" apt_install "${sudo[@]}"
	} 9>"$CACHE/work/install.lock"
}

apt_install() {
	# One broken third-party source must not stop us; a missing package still does.
	"$@" apt-get update || true
	"$@" env DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=600 install -y \
		--no-install-recommends "${missing[@]}"
}

# mirror [-security]: where the host's own apt gets Debian from.
mirror() {
	local release uri

	release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)${1-}
	# shellcheck disable=SC2016 # apt expands this
	uri=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' \
		"Release: $release" 'Component: main' | sed -n 1p)
	echo "${uri:?apt has no source for $release}"
}

# private_apt SUITE ARCH TOOL ARG...: run apt-get or apt-cache as if on an empty system of that
# suite. ARCH may be "source". Downloads land in the current folder.
private_apt() {
	local suite=$1 arch=$2 dir="$CACHE/apt/$1-$2" type=deb options
	shift 2

	if [[ $arch == source ]]; then
		type="deb-src"
		arch=$(dpkg --print-architecture)
	fi
	options=(-q -o "Dir::Etc::SourceList=$dir/sources.list" -o Dir::Etc::SourceParts=/dev/null
		-o Dir::Etc::Preferences=/dev/null -o "Dir::Etc::PreferencesParts=$dir/empty"
		-o "Dir::State=$dir" -o Dir::State::status=/dev/null -o "Dir::Cache=$dir"
		-o "Dir::Cache::archives=$PWD" -o "APT::Architecture=$arch"
		-o "APT::Architectures=$arch" -o APT::Default-Release= -o Acquire::Languages=none
		-o Acquire::Retries=3 -o "APT::Sandbox::User=$(id -un)" -o Debug::NoLocking=1)
	mkdir -p "$dir/lists/partial" "$dir/empty"
	{
		flock 8
		# Mirrors drop superseded files, so old lists lead nowhere.
		if [[ -z $(find "$dir" -maxdepth 1 -name updated -mmin -120) ]]; then
			apt_sources "$type" "$suite" >"$dir/sources.list"
			apt-get "${options[@]}" --error-on=any update >&2
			touch "$dir/updated"
		fi
		"$1" "${options[@]}" "${@:2}"
	} 8>"$dir/lock"
}

apt_sources() {
	local line="$1 [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]" main security

	main=$(mirror)
	echo "$line $main $2 main"
	if [[ $2 == *-backports ]]; then
		echo "$line $main ${2%-backports} main"
	else
		security=$(mirror -security)
		echo "$line $security $2-security main"
	fi
}

# unpack_debs DIR: unpack and delete the current folder's packages.
unpack_debs() {
	local deb

	mkdir -p "$1"
	for deb in ./*.deb; do
		dpkg-deb --fsys-tarfile "$deb" | tar -x --keep-directory-symlink -C "$1"
		rm "$deb"
	done
}

# unpack DIR SUITE ARCH PACKAGE...: unpack those packages alone.
unpack() {
	private_apt "$2" "$3" apt-get download "${@:4}"
	unpack_debs "$1"
}

# unpack_with_dependencies DIR PACKAGE...: unpack those for the guest, and all that they depend on.
unpack_with_dependencies() {
	mkdir -p "$1"/usr/{bin,sbin,lib}
	ln -s usr/bin usr/sbin usr/lib "$1"
	private_apt bookworm arm64 apt-get install -y --download-only --no-install-recommends "${@:2}"
	unpack_debs "$1"
}

# unpack_source DIR SUITE PACKAGE: a source package, with Debian's patches applied.
unpack_source() {
	private_apt "$2" source apt-get source --download-only "$3"
	dpkg-source --no-check -x "$3"_*.dsc "$1"
}
