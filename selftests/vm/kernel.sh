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
		'*/tools/include' '*/tools/arch' '*/tools/lib/rbtree.c'
}

kernel_tools() {
	cached kernel-tools "unpacking the kernel's test headers and checkpatch" build_kernel_tools
}
