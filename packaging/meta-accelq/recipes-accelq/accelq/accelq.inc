# SPDX-License-Identifier: MIT
PV = "0.1.0"
LIC_FILES_CHKSUM = "file://LICENSE;md5=c0bf54f162e70375dc0acaa8e07370c9"

# Each recipe names the parts of the checkout that it needs, and is rebuilt when one of them changes.
FILESEXTRAPATHS:prepend := "${ACCELQ_CHECKOUT}:"
SRC_URI = "${@' '.join('file://%s;subdir=source' % part for part in d.getVar('ACCELQ_PARTS').split())}"
ACCELQ_PARTS = "LICENSE common isa uapi"
S = "${WORKDIR}/source"

COMPATIBLE_HOST = "(aarch64|x86_64).*-linux"
