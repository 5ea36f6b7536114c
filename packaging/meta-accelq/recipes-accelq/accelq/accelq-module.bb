# SPDX-License-Identifier: MIT
SUMMARY = "Driver for shared, preemptible inference on AMD's DPU"
LICENSE = "GPL-2.0-only"

require accelq.inc

ACCELQ_PARTS += "Kbuild Makefile driver"

inherit module

MAKE_TARGETS = "module"

RRECOMMENDS:${PN} += "accelq-udev"
