# SPDX-License-Identifier: MIT
SUMMARY = "Selftests of the accelq driver and library"
LICENSE = "GPL-2.0-only & MIT"

require accelq-meson.inc

ACCELQ_PARTS += "driver selftests"
SRC_URI += "file://run-ptest"
DEPENDS += "accelq libdrm zlib"

inherit ptest

# The tests need the kselftest files of Linux 6.9 or later, whatever the board runs. As a recipe of
# their own, they do not tie the library to one machine's kernel.
ACCELQ_KERNEL_TOOLS ?= "${STAGING_KERNEL_DIR}"
PACKAGE_ARCH = "${MACHINE_ARCH}"
do_configure[depends] += "virtual/kernel:do_shared_workdir"
EXTRA_OEMESON += "-Dtests=true -Dkernel_tools=${ACCELQ_KERNEL_TOOLS}"

# All else that Meson installs is accelq.bb's.
do_install:append() {
    rm -rf ${WORKDIR}/tests
    mv ${D}${libexecdir}/accelq ${WORKDIR}/tests
    rm -r ${D}/*
    install -d ${D}${libexecdir}
    mv ${WORKDIR}/tests ${D}${libexecdir}/accelq
    # It needs libaccelq-image, which this recipe does not build.
    sed -i /convert_test/d ${D}${libexecdir}/accelq/kselftest-list.txt
}

do_install_ptest() {
    sed -i 's|@LIBEXECDIR@|${libexecdir}|' ${D}${PTEST_PATH}/run-ptest
}

FILES:${PN} = "${libexecdir}/accelq"
RDEPENDS:${PN} += "accelq bash coreutils"
RRECOMMENDS:${PN} += "accelq-module"
