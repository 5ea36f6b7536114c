# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154 # run sets $work, $clone and $sudo
# The Debian packages, in roots of this machine's architecture. No module is loaded.

# new_root SUITE: in $root, with no more than apt needs.
new_root() {
	"${sudo[@]}" rm -rf --one-file-system "$root"
	apt_sources deb "$1" | "${sudo[@]}" mmdebstrap --variant=apt --skip=cleanup/apt/lists \
		--aptopt='APT::Install-Recommends "false"' --aptopt='APT::Get::Assume-Yes "true"' \
		--aptopt='Acquire::Retries "3"' --dpkgopt=force-unsafe-io "$1" "$root" -
	"${sudo[@]}" install -d -o "$EUID" "$root/build"
	printf '#!/bin/sh\nexit 101\n' | "${sudo[@]}" install /dev/stdin "$root/usr/sbin/policy-rc.d"
}

# inside SCRIPT: the mount of /proc, and any process that is left, end with it.
inside() {
	"${sudo[@]}" unshare --pid --fork --root="$root" --wd=/build --mount-proc env -i LC_ALL=C.UTF-8 \
		PATH=/usr/sbin:/usr/bin:/sbin:/bin DEBIAN_FRONTEND=noninteractive \
		bash -exo pipefail -c "$1"
}

# As on PYNQ, no package owns XRT or the kernel's headers: dpkg gets a database without XRT, and the
# cache has kernel-doc. A VART whose header does not compile must be left out.
build_here() {
	local name

	mkdir -p "$work"/{debs,vart/vart,dpkg/updates}
	cp -a /var/lib/dpkg/{info,diversions} "$work/dpkg"
	rm "$work"/dpkg/info/libxrt*
	awk -v RS= -v ORS='\n\n' '!/^Package: libxrt/' /var/lib/dpkg/status >"$work/dpkg/status"
	echo '#include <not/installed.h>' >"$work/vart/vart/runner_ext.hpp"
	for name in vart-runner xir; do
		gcc -shared -xc /dev/null -o "$work/vart/lib$name.so"
	done
	DPKG_ADMINDIR=$work/dpkg CPATH=$work/vart LIBRARY_PATH=$work/vart \
		make -C "$clone" deb KDIR="$(kernel_tools)" 2>&1 | tee "$work/said"
	[[ $(grep '^accelq: the packages lack' "$work/said") == *'lack the runner for VART'*headers ]]
	grep 'vart/runner_ext.hpp.*NO' "$clone/build/deb/probe.log"
	cp "$clone"/build/deb/*.deb "$work/debs"
	[[ $(dpkg-deb -f "$work"/debs/libaccelq-xrt-dev_*.deb Depends) != *libxrt* ]]
	# XRT would bring Boost and Python into the root, which doubles the test's time.
	rm "$work"/debs/libaccelq-xrt*
}

# build_inside SUITE ARCH: with every optional part whose dependencies the suite has.
build_inside() {
	local profiles

	new_root "$1"
	git clone "$clone" "$root/build/accelq"
	profiles=$(grep -oP '!\Kpkg[a-z.]+' "$clone/packaging/debian/control" | sort -u | paste -sd,)
	inside "dpkg --add-architecture $2; apt-get update; cd accelq
		apt-get install lintian
		[[ $2 == \$(dpkg --print-architecture) ]] || apt-get install crossbuild-essential-$2
		apt-get build-dep -a $2 -P $profiles ./packaging
		for profile in ${profiles//,/ }; do
			apt-get build-dep -a $2 -P \$(sed s/\$profile/none/ <<<$profiles) ./packaging || true
		done
		DEB_HOST_ARCH=$2 DEB_FLAGS=--host-arch=$2 make deb"
	rm -rf "$work/debs"
	mkdir "$work/debs"
	cp "$root"/build/accelq/build/deb/*.deb "$work/debs"
}

run_lintian() {
	inside 'lintian --allow-root --fail-on error,warning accelq/build/deb/*.changes'
}

install_debs() {
	new_root "$1"
	cp "$work"/debs/*.deb "$root/build"
	inside "apt-get install ./*.deb linux-headers-$(dpkg --print-architecture) gcc pkgconf systemd"
	inside 'getent group accelq; accelq overlay --help; test -s /usr/share/man/man3/accelq_open.3.gz'
	inside '! ls python3-accelq_* || python3 -c "import accelq"'
}

dkms_built() {
	# shellcheck disable=SC2016 # for the root's shell
	inside 'dkms status accelq | grep ": installed"
		modinfo -k "$(ls /lib/modules)" -F alias accelq | grep xlnx,dpuczdx8g'
}

# Each header must compile with only what its package depends on.
build_against_debs() {
	# shellcheck disable=SC2016 # for the root's shell
	inside 'for header in /usr/include/accelq*.h /usr/include/linux/accelq.h; do
			cc -Wall -Werror -fsyntax-only -xc $header \
				$(pkg-config --cflags /usr/lib/*/pkgconfig/libaccelq*.pc)
		done
		cc /usr/share/doc/libaccelq-dev/examples/minimal.c -o minimal \
			$(pkg-config --cflags --libs libaccelq)'
	fails '/dev/accelq0 does not exist' inside './minimal model.xmodel'
}

# systemd-analyze only warns about a key or a value that it does not know.
verify_unit() {
	example ini services >"$root/build/detector.service"
	inside 'cp minimal /usr/local/bin/detector
		systemd-analyze verify ./detector.service >said 2>&1 || echo failed >>said'
	grep -q LimitRTPRIO "$root/build/detector.service"
	diff /dev/null "$root/build/said"
}

# The group stays, as Debian's policy has it. Without the runner, the switch gets only halfway on.
remove_debs() {
	# shellcheck disable=SC2016 # for the root's shell
	inside 'names=$(ls *.deb | cut -d_ -f1)
		if [[ $names == *accelq-vart* ]]; then accelq switch on; else mkdir /usr/lib/accelq-switch; fi
		dpkg --remove $names
		test -z "$(dkms status; find /lib/modules/ -name "accelq*")"
		dpkg --purge $names
		test ! -e /etc/ld.so.preload
		find /etc /usr /var/lib -iname "*accelq*" | diff /dev/null -'
}

use_debs() {
	step "they install in a clean root of $1" install_debs "$1"
	step "DKMS has built and installed the module" dkms_built
	step "a program builds against them" build_against_debs
	# Debian 11's systemd-analyze needs cgroups, which the root lacks.
	[[ $1 == bullseye ]] || step "systemd accepts the manual's unit" verify_unit
	step "removing and purging them leaves nothing" remove_debs
}

# NumPy would take as long to install in the root as all the rest, so this machine's is used.
use_python_deb() {
	local deb

	for deb in "$work"/debs/{python3-accelq,libaccelq0,libaccelq-image0}_*.deb; do
		dpkg-deb -x "$deb" "$work/python"
	done
	dpkg-deb -f "$work"/debs/python3-accelq_*.deb Depends | grep 'python3-cffi-backend.*python3-numpy'
	use_package env PYTHONPATH="$work/python/usr/lib/python3/dist-packages" \
		LD_LIBRARY_PATH="$(echo "$work"/python/usr/lib/*-linux-gnu)" python3
	rm "$work"/debs/python3-accelq*
}

test_debs() {
	root=$work/root
	step "make deb builds the packages" build_here
	step "python3-accelq describes a model" use_python_deb
	use_debs bookworm
}

test_suite() {
	root=$work/builder
	step "make deb builds the packages on $1" build_inside "$1" "$(dpkg --print-architecture)"
	echo "# $(cd "$work/debs" && echo *)"
	root=$work/root
	use_debs "$1"
	root=$work/builder
	step "lintian has no warning" run_lintian
}

# The module is built from the package's copy of its source, by the command that DKMS uses.
unpack_for_board() {
	local installed=$work/board/installed

	env_cd "$work/debs" unpack_debs "$installed"
	cd "$installed"/usr/src/accelq-* || return
	in_sdk make -C "$sdk/usr/src/kernel" -j"$(nproc)" M="$PWD" modules
	in_sdk make -C "$sdk/usr/src/kernel" M="$PWD" INSTALL_MOD_PATH="$installed" modules_install
	rm -r "$installed/usr/src"
}

test_arm64() {
	root=$work/root sdk=$work/sdk
	make_sdk
	step "make deb cross-builds the packages for arm64" build_inside bookworm arm64
	echo "# $(cd "$work/debs" && echo *)"
	step "lintian has no warning" run_lintian
	step "the module builds from accelq-dkms" unpack_for_board
	use_on_board
}
