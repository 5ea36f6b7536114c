# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# The guest's kernels, and the parts of the kernel's source that host builds use.

unpack_linux() {
	unpack deb bookworm arm64 linux-source-6.12
	mkdir -p "$1"
	xz -T0 -dc deb/usr/src/linux-source-6.12.tar.xz |
		tar -x -C "$1" --strip-components=1 --wildcards "${@:2}"
}

build_kernel_tools() {
	unpack_linux "$OUT" --no-wildcards-match-slash '*/tools/testing/selftests/kselftest*.h' \
		'*/scripts/checkpatch.pl' '*/scripts/spelling.txt' '*/scripts/const_structs.checkpatch' \
		'*/scripts/kernel-doc' '*/tools/include' '*/tools/arch' '*/tools/lib/rbtree.c' \
		'*/tools/testing/selftests/run_kselftest.sh' '*/tools/testing/selftests/kselftest'
}

kernel_tools() {
	cached kernel-tools "unpacking the kernel's test headers and checkpatch" build_kernel_tools
}

# What the initramfs needs to mount the root.
BOOT_MODULES=(virtio_mmio 9pnet_virtio 9p overlay)

# target SUITE: apt's option to take another suite than the host's from its own archive alone.
# Backports count only when asked for, and an ended release's security updates leave the mirrors.
target() {
	echo "-oAPT::Default-Release=${1#bookworm}"
}

# depends SUITE PACKAGE PATTERN: the arm64 package's direct dependencies of that name.
depends() {
	private_apt "$1" arm64 apt-cache "$(target "$1")" depends "$2" |
		sed -n "s/^ *Depends: \($3[^ ]*\)$/\1/p"
}

# keep_modules FROM TO NAME...: copy modules and their dependencies, uncompressed to load faster.
# A name with no file is built in.
keep_modules() {
	local from=$1 to=$2 name file needs

	for name in "${@:3}"; do
		file=$(find "$from" -name "${name//[-_]/[-_]}.ko*")
		[[ $file && ! -e $to/$name.ko ]] || continue
		xz -dcf "$file" >"$to/$name.ko"
		IFS=, read -ra needs <<<"$(modinfo -F depends "$to/$name.ko")"
		keep_modules "$from" "$to" "${needs[@]}"
	done
}

# unpack_newer_tools SUITE PACKAGE...: programs that need a newer C library than the host's. Each
# becomes a script that runs it with the loader and the libraries of its own suite.
unpack_newer_tools() {
	local lib loader file up

	private_apt "$1" "$(dpkg --print-architecture)" apt-get install -y --download-only \
		--no-install-recommends "${@:2}"
	unpack_debs "$OUT"
	rm -rf "${OUT:?}/usr/share"
	lib=usr/lib/$(gcc -print-multiarch)
	loader=$(basename "$OUT/$lib"/ld-linux*)
	find "$OUT"/usr/{bin,libexec,lib/linux-kbuild-*} -type f -executable ! -name '*.so*' >programs
	while read -r file; do
		[[ $(head -c 4 "$file") == $'\177ELF' ]] || continue
		up=$(realpath --relative-to="${file%/*}" "$OUT/$lib")
		mv "$file" "$file.elf"
		cat >"$file" <<-EOF
			#!/bin/sh
			self=\$(realpath "\$0") && lib=\${self%/*}/$up
			exec "\$lib/$loader" --library-path "\$lib" --argv0 "\$0" "\$self.elf" "\$@"
		EOF
		chmod +x "$file"
	done <programs
}

# unpack_headers SUITE FLAVOUR COMPILER
unpack_headers() {
	local here="\$(dir \$(realpath \$(lastword \$(MAKEFILE_LIST))))" headers common kbuild

	headers=$(depends "$1" "linux-headers-$2" linux-headers-)
	common=$(depends "$1" "$headers" linux-headers-)
	kbuild=$(depends "$1" "$headers" linux-kbuild-)
	unpack "$OUT" "$1" arm64 "$(target "$1")" "$headers" "$common"
	ln -s "usr/src/$headers" "$OUT/build"
	sed -i "s|/usr/src/|$here../|" "$OUT/build/Makefile"
	if [[ $3 == host ]]; then
		unpack "$OUT" "$1" "$(dpkg --print-architecture)" "$(target "$1")" "$kbuild"
		sed -i 's/gcc-[0-9]*/gcc/' "$OUT/build/.kernelvariables"
	else
		unpack_newer_tools "$1" "$kbuild" "$3-aarch64-linux-gnu"
		echo "override CROSS_COMPILE := $here../../bin/aarch64-linux-gnu-" \
			>>"$OUT/build/.kernelvariables"
	fi
	# Without vmlinux, modules get no BTF and the host needs no pahole.
	rm -rf "$OUT/build/vmlinux" "${OUT:?}"/{lib,usr/lib/modules}
}

# unpack_image SUITE FLAVOUR MODULE...
unpack_image() {
	local image parts release from modules

	image=$(depends "$1" "linux-image-$2" linux-image-)
	release=${image#linux-image-}
	echo "$release" >"$OUT/release"
	mapfile -t parts < <(depends "$1" "$image" 'linux-[a-z]*-[0-9]')
	unpack image "$1" arm64 "$(target "$1")" "$image" "${parts[@]}"
	find image -type f -name 'vmlinuz*' -exec cp {} "$OUT/Image" ';'
	from=$(find image -type d -path "*/lib/modules/$release")
	modules=$OUT/lib/modules/$release
	mkdir -p "$modules/kernel"
	cp "$from"/modules.{builtin*,order} "$modules"
	keep_modules "$from" "$modules/kernel" "${@:3}"
	depmod -b "$OUT" "$release"
}

# build_debian_kernel SUITE FLAVOUR COMPILER MODULE...
# A kernel's folder holds Image, release, build/ to compile modules against, and lib/modules/.
build_debian_kernel() {
	unpack_headers "$1" "$2" "$3"
	unpack_image "$1" "$2" "${@:4}"
}

# build_debug_kernel OPTIONS: one CONFIG_NAME=value a line.
build_debug_kernel() {
	local make=(nice make -s -j"$(nproc)" ARCH=arm64 CROSS_COMPILE=aarch64-linux-gnu-) dropped

	unpack_linux src --exclude='*/drivers/gpu/drm/amd/include' --exclude='*/arch/*/boot/dts'
	cd src || return
	echo "$1" >wanted
	"${make[@]}" KCONFIG_ALLCONFIG=wanted allnoconfig
	if dropped=$(grep -v '=n$' wanted | grep -Fxv -f .config); then
		die "Kconfig dropped" "$dropped"
	fi
	"${make[@]}" --no-silent Image modules
	"${make[@]}" INSTALL_MOD_PATH="$OUT" modules_install
	rm "$OUT"/lib/modules/*/build
	cp arch/arm64/boot/Image vmlinux "$OUT"
	cp include/config/kernel.release "$OUT/release"
	mkdir "$OUT/build"
	cp -a --parents Makefile Module.symvers .config include scripts \
		arch/arm64/{Makefile,include} "$OUT/build"
}

# kernel NAME
kernel() {
	local suite flavour compiler modules

	if [[ $1 == debug ]]; then
		host_packages debug
		cached linux-debug "building the debug kernel (once, about 10 minutes)" \
			build_debug_kernel "$(grep ^CONFIG_ "$VM/debug.config")"
		return
	fi
	read -r _ suite flavour compiler < <(awk -v name="$1" '$1 "" == name' "$VM/kernels") ||
		die "no kernel '$1': choose from $(awk '!/^#/ { printf "%s, ", $1 }' "$VM/kernels")debug"
	read -ra modules < <(words "$VM/modules")
	cached "linux-$1" "fetching Debian's kernel $1" \
		build_debian_kernel "$suite" "$flavour" "$compiler" "${BOOT_MODULES[@]}" "${modules[@]}"
}

# Debian 13's sparse reads Linux 6.12's headers without a complaint.
build_sparse() {
	unpack_source src trixie sparse
	make -C src -j"$(nproc)" CC=gcc HAVE_LIBXML=no HAVE_SQLITE=no HAVE_GTK=no HAVE_LLVM=no sparse
	cp src/sparse "$OUT"
}

sparse() {
	cached sparse "building sparse" build_sparse
}
