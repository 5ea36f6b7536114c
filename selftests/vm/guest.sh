# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# The guest's file systems, and the incremental builds of this checkout that go into them.

BUILD=$TOP/build
MULTIARCH=aarch64-linux-gnu

build_sysroot() {
	local link name

	mkdir -p "$OUT"/usr/{bin,sbin,lib} "$OUT"/{dev,etc,mnt,proc,root,run,sys,tmp,var/tmp}
	ln -s usr/bin usr/sbin usr/lib "$OUT"
	private_apt bookworm arm64 apt-get install -y --download-only --no-install-recommends "$@"
	unpack_debs "$OUT"
	# accelq overlay needs one of XRT's headers, and none of its libraries.
	unpack xrt bookworm arm64 libxrt-dev
	install -D -t "$OUT/usr/include/xrt" xrt/usr/include/xrt/xclbin.h
	rm -rf "$OUT"/usr/share/{doc,info,locale,man}
	# The linker would follow an absolute link out of the sysroot.
	find "$OUT" -type l -lname '/*' | while read -r link; do
		ln -sfnr "$OUT$(readlink "$link")" "$link"
	done
	# The packages' scripts would make these links, which OpenCV and NumPy need.
	for name in blas lapack; do
		ln -sfn "$name/lib$name.so.3" "$OUT/usr/lib/$MULTIARCH/lib$name.so.3"
	done
	chmod 1777 "$OUT/tmp" "$OUT/var/tmp"
	printf '%s\n' root:x:0:0::/root:/bin/sh nobody:x:65534:65534::/:/bin/sh >"$OUT/etc/passwd"
	printf '%s\n' root:x:0: video:x:44: nogroup:x:65534: >"$OUT/etc/group"
	for name in awk cpio devmem free gzip hexdump killall less pidof ps strings tar time top \
		usleep vi which xxd zcat; do
		[[ -e $OUT/usr/bin/$name ]] || ln -s busybox "$OUT/usr/bin/$name"
	done
}

sysroot() {
	local packages

	read -ra packages < <(words "$VM/packages.guest")
	cached sysroot "fetching the guest's packages" build_sysroot "${packages[@]}"
}

# build_initramfs KERNEL SYSROOT
build_initramfs() {
	mkdir -p bin modules
	cp "$2/usr/bin/busybox" bin
	cp "$VM/initramfs" init
	modprobe -C /dev/null -d "$1" -S "$(<"$1/release")" --show-depends -a "${BOOT_MODULES[@]}" |
		awk '$1 == "insmod" && !seen[$2]++ { printf "%s modules/%02d.ko\n", $2, n++ }' |
		xargs -r -L 1 cp
	find . | sort | cpio --quiet -o -H newc -R 0:0 >"$OUT/initramfs"
}

initramfs() {
	cached initramfs "packing the initramfs" build_initramfs "$1" "$2" "$(digest "$VM/initramfs")"
}

# fresh_dir DIR KEY: keep DIR only if it was made for KEY.
fresh_dir() {
	[[ -e $1/key && $(<"$1/key") == "$2" ]] && return
	rm -rf "$1"
	mkdir -p "$1"
	echo "$2" >"$1/key"
}

# is_current DIR: whether nothing in the checkout has changed since DIR's last build began. Asking
# the build tools instead would cost seconds at each boot. If it has, build and call mark_current.
is_current() {
	[[ -e $1/built && -z $(find "$TOP" \( -name .git -o -path "$BUILD" \) -prune -o \
		-newer "$1/built" -print -quit) ]] && return
	rm -f "$1/built"
	touch "$1/begun"
	return 1
}

mark_current() {
	mv "$1/begun" "$1/built"
}

# build_board QEMU: makes $BUILD/board/board.so.
build_board() {
	fresh_dir "$BUILD/board" "$1"
	! is_current "$BUILD/board" || return 0
	make -s -C "$BUILD/board" -f "$TOP/selftests/mock/qemu/Makefile" -j"$(nproc)" TOP="$TOP" QEMU="$1"
	mark_current "$BUILD/board"
}

# link_sources DIR: the module's. Not what a build in the checkout has left among them.
link_sources() {
	local file

	mkdir -p "$1"
	find "$1" -xtype l -delete
	(cd "$TOP" && find Kbuild common driver isa uapi selftests/mock/{control.h,modules} \
		\( -name Kbuild -o -name '*.[ch]' -o -name '*.dtso' \) ! -name 'probe*.h' ! -name '*.mod.c') |
		while read -r file; do
			[[ -L $1/$file ]] || { mkdir -p "$(dirname "$1/$file")" && ln -s "$TOP/$file" "$1/$file"; }
		done
}

# kbuild KERNEL DIR ARG...: build the module in DIR. Before 6.13 Kbuild writes beside the sources,
# so DIR gets links to them.
kbuild() {
	fresh_dir "$2" "$1"
	link_sources "$2/src"
	make -C "$1/build" -j"$(nproc)" M="$2/src" ARCH=arm64 CROSS_COMPILE=$MULTIARCH- \
		W=1 KCFLAGS=-Werror ACCELQ_SELFTESTS=m "${@:3}" modules
}

# build_module KERNEL DIR: makes DIR/root, with the kernel's modules and ours.
build_module() {
	local release

	release=$(<"$1/release")
	fresh_dir "$2" "$1"
	! is_current "$2" || return 0
	kbuild "$1" "$2"
	rm -rf "$2/root" "$2/new"
	mkdir -p "$2/new/usr"
	cp -r "$1/lib" "$2/new/usr"
	mkdir "$2/new/usr/lib/modules/$release/updates"
	find "$2/src" -name '*.ko' -exec cp -t "$2/new/usr/lib/modules/$release/updates" {} +
	depmod -b "$2/new/usr" "$release"
	mv "$2/new" "$2/root"
	mark_current "$2"
}

# build_userspace SYSROOT: makes $BUILD/guest/root.
build_userspace() {
	local dir=$BUILD/guest

	fresh_dir "$dir" "$1"
	! is_current "$dir" || return 0
	if [[ ! -e $dir/build.ninja ]]; then
		sed "s|@SYSROOT@|$1|" "$VM/cross.ini" >"$dir/cross.ini"
		meson setup "$dir" "$TOP" --cross-file "$dir/cross.ini" --prefix /usr \
			--libdir lib/$MULTIARCH -Dtests=true -Dwerror=true
	fi
	ninja -C "$dir"
	rm -rf "$dir/root"
	meson install -C "$dir" --no-rebuild --quiet --destdir "$dir/root"
	mkdir -p "$dir/root/usr"
	mark_current "$dir"
}

# build WHAT COMMAND...: one of the builds above. The caller holds lock_build.
build() {
	logged "$BUILD/${1##* }.log" "building $1" env_cd "$TOP" "${@:2}"
}

lock_build() {
	mkdir -p "$BUILD"
	exec 7>"$BUILD/lock"
	flock 7
}

unlock_build() {
	exec 7>&-
}
