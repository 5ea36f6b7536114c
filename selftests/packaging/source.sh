# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154 # run sets $work and $clone
# "make install" with a cross compiler, and a user's program on the emulated board.

# in_sdk COMMAND...: with the variables that a Yocto SDK's environment-setup script exports.
in_sdk() {
	local options="-mcpu=cortex-a53 --sysroot=$sdk"

	env SDKTARGETSYSROOT="$sdk" CC="$MULTIARCH-gcc $options" CXX="$MULTIARCH-g++ $options" \
		AR="$MULTIARCH-ar" STRIP="$MULTIARCH-strip" CFLAGS='-O2 -pipe' LDFLAGS=-Wl,--as-needed \
		ARCH=arm64 CROSS_COMPILE="$MULTIARCH-" PKG_CONFIG_SYSROOT_DIR="$sdk" PKG_CONFIG_PATH= \
		PKG_CONFIG_LIBDIR="$sdk/usr/lib/$MULTIARCH/pkgconfig:$sdk/usr/lib/pkgconfig" "$@"
}

make_sdk() {
	cp -a "$(sysroot)" "$sdk"
	mkdir -p "$sdk/usr/src"
	ln -s "$(kernel 6.12)/build" "$sdk/usr/src/kernel"
}

# The install runs outside the SDK's environment, as it does under sudo.
install_userspace() {
	local file

	in_sdk make -C "$clone"
	make -C "$clone" install DESTDIR="$work/board/installed" PREFIX=/usr
	cd "$work/board/installed/usr" || return
	for file in bin/accelq include/{accelq.h,linux/accelq.h} lib/pkgconfig/libaccelq.pc \
		lib/{udev/rules.d/60-accelq.rules,sysusers.d/accelq.conf} \
		share/man/{man1/accelq.1,man3/accelq_open.3}; do
		[[ -s $file ]]
	done
	readelf -d lib/libaccelq.so | grep -F 'soname: [libaccelq.so.0]'
}

install_module() {
	in_sdk make -C "$clone" -j"$(nproc)" module
	in_sdk make -C "$clone" modules_install DESTDIR="$work/board/installed"
	[[ ! $(git -C "$clone" status --porcelain) ]]
}

# Another installation comes in between, and the prefix has a file that is not ours.
uninstall() {
	local to=(DESTDIR="$work/with space" PREFIX=/opt/robot)

	make -C "$clone" install "${to[@]}"
	grep -x prefix=/opt/robot "$work/with space/opt/robot/lib/pkgconfig/libaccelq.pc"
	touch "$work/with space/opt/robot/share/man/man3/other.3"
	make -C "$clone" install DESTDIR="$work/other"
	make -C "$clone" uninstall "${to[@]}"
	[[ $(find "$work/with space" ! -type d -printf '%f\n' -o -name '*accelq*' -print) == other.3 ]]
	[[ -x $work/other/usr/local/bin/accelq ]]
}

refusals() {
	fails 'no kernel headers in /nowhere' make -C "$clone" module KDIR=/nowhere
	fails 'PREFIX must be an absolute path' make -C "$clone" install PREFIX=usr
	fails 'cannot run the compiler, no-such-gcc' make -C "$clone" CROSS_COMPILE=no-such-
}

build_programs() {
	cp -a "$work/board/installed/usr" "$sdk"
	mkdir "$work/app"
	cd "$work/app" || return
	cp "$clone/tools/examples/minimal.c" .
	example cmake >CMakeLists.txt
	# shellcheck disable=SC2016 # for the inner shell
	in_sdk sh -c '$CC minimal.c -o ../board/by-pkg-config $(pkg-config --cflags --libs libaccelq)'
	in_sdk cmake -B build -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSROOT="$sdk" -DCMAKE_SKIP_RPATH=ON
	cmake --build build
	cp build/minimal ../board/by-cmake
}

# run_on_board: with what is in $work/board/installed, and nothing of the checkout's own build.
run_on_board() {
	local udev

	udev=$(cached udev "fetching udev for the guest" unpack_udev)
	cp -r "$udev" "$work/board/udev"
	cp "$clone/selftests/packaging/guest" "$work/board"
	"$VM/run" --no-module --share "$work/board" -- bash guest
}

unpack_udev() {
	unpack "$OUT" bookworm arm64 udev systemd-standalone-sysusers libcap2 libcrypt1
}

use_on_board() {
	step "a program outside the checkout builds with pkg-config and with CMake" build_programs
	step "both run a model on the emulated board, as a member of the group" run_on_board
	rm -rf "$work"/{app,board,sdk}
}

test_source() {
	sdk=$work/sdk
	make_sdk
	step "make cross-compiles in an SDK's environment, and make install installs" install_userspace
	step "make module and make modules_install do too" install_module
	step "make uninstall removes what was installed, and no more" uninstall
	step "make names a missing kernel or compiler, and a relative prefix" refusals
	use_on_board
}
