# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# QEMU, unpatched, and the shared object that adds our board to it.

# The executable exports its symbols and its headers are kept, so that the board builds apart.
build_qemu() {
	unpack meson trixie "$(dpkg --print-architecture)" meson
	unpack_source src trixie qemu
	printf 'CONFIG_%s=y\n' XLNX_ZYNQMP_ARM OR_IRQ UNIMP VIRTIO_MMIO VIRTIO_9P \
		>src/configs/devices/aarch64-softmmu/accelq.mak
	export PYTHONPATH=$PWD/meson/usr/lib/python3/dist-packages
	mkdir build
	cd build || return
	../src/configure --python=/usr/bin/python3 --target-list=aarch64-softmmu \
		--without-default-features --without-default-devices --with-devices-aarch64=accelq \
		--enable-tcg --enable-fdt=system --enable-pixman --enable-virtfs --enable-attr \
		--disable-download --disable-docs --disable-install-blobs --disable-werror \
		--disable-debug-info --disable-qom-cast-debug --extra-ldflags=-rdynamic
	ninja qemu-system-aarch64
	cp qemu-system-aarch64 "$OUT"
	cd ..
	find build src/{include,host,hw/9pfs,fsdev} -regex '.*\.h\(\.inc\)?' -type f \
		-exec cp --parents -t "$OUT" {} +
}

qemu() {
	cached qemu "building QEMU (once, a few minutes)" build_qemu
}
