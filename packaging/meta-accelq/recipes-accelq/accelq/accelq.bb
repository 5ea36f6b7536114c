# SPDX-License-Identifier: MIT
SUMMARY = "Library and command for shared, preemptible inference on AMD's DPU"
LICENSE = "MIT"
# The kernel's interface is a header under the GPL, with the syscall note.
LICENSE .= " & GPL-2.0-only"

require accelq-meson.inc

inherit bash-completion python3-dir useradd

# Before scarthgap, meta-oe has no libtracefs, and its libinih is an old fork.
PACKAGECONFIG ??= "curses overlay ${@bb.utils.contains('LAYERSERIES_CORENAMES', 'scarthgap', 'ini tracefs', '', d)}"
PACKAGECONFIG[curses] = "-Dcurses=enabled,,ncurses,,ncurses-terminfo-base"
PACKAGECONFIG[ini] = "-Dini=enabled,,libinih"
PACKAGECONFIG[overlay] = "-Doverlay=enabled,,dtc expat util-linux"
# With Python 3.12, cffi 1.16 needs setuptools to write the binding's C code.
PACKAGECONFIG[python] = "-Dpython=enabled -Dpython_dir=${PYTHON_SITEPACKAGES_DIR},,python3 python3-cffi-native python3-setuptools-native"
PACKAGECONFIG[tracefs] = "-Dtracefs=enabled,,libtraceevent libtracefs"
PACKAGECONFIG[image] = "-Dimage=enabled"
PACKAGECONFIG[pictures] = "-Dpictures=enabled,,opencv zlib"
# These need AMD's recipes.
PACKAGECONFIG[vart] = "-Dvart=enabled,,vart xir"
PACKAGECONFIG[xrt] = "-Dxrt=enabled,,util-linux xrt"

# Before scarthgap, Meson is not told the sysroot; to the compiler, "=" stands for it.
ACCELQ_HEADERS = "${@bb.utils.contains('LAYERSERIES_CORENAMES', 'scarthgap', '', '=', d)}${includedir}"
EXTRA_OEMESON += "-Dxrt_headers=${ACCELQ_HEADERS}/xrt -Dopencv_headers=${ACCELQ_HEADERS}/opencv4"

# useradd.bbclass makes the group, whatever the init system.
do_install:append() {
    install -D -m 0644 ${D}${nonarch_libdir}/udev/rules.d/60-accelq.rules \
        ${D}${sysconfdir}/udev/rules.d/60-accelq.rules
    rm -r ${D}${nonarch_libdir}/udev ${D}${nonarch_libdir}/sysusers.d
    rmdir --ignore-fail-on-non-empty ${D}${nonarch_libdir}
}

USERADD_PACKAGES = "${PN}-udev"
GROUPADD_PARAM:${PN}-udev = "--system accelq"

PACKAGES =+ "${PN}-n2cube ${PN}-udev ${PN}-vart libaccelq libaccelq-image libaccelq-xrt python3-accelq"
FILES:${PN}-n2cube = "${libdir}/accelq/n2cube"
FILES:${PN}-udev = "${sysconfdir}/udev"
FILES:${PN}-vart = "${libdir}/accelq/vart"
FILES:libaccelq = "${libdir}/libaccelq${SOLIBS}"
FILES:libaccelq-image = "${libdir}/libaccelq-image${SOLIBS}"
FILES:libaccelq-xrt = "${libdir}/libaccelq-xrt${SOLIBS}"
FILES:python3-accelq = "${PYTHON_SITEPACKAGES_DIR}"
RDEPENDS:python3-accelq = "${@bb.utils.contains('PACKAGECONFIG', 'python', 'python3-asyncio python3-cffi python3-core python3-numpy', '', d)}"
INSANE_SKIP:${PN}-n2cube = "dev-so"
INSANE_SKIP:${PN}-vart = "dev-so"
