# SPDX-License-Identifier: MIT
require accelq.inc

ACCELQ_PARTS += "meson.build meson_options.txt libsched n2cube packaging python tools vart"
DEPENDS = "elfutils file jansson liburing protobuf-c protobuf-c-native"

inherit meson pkgconfig

EXTRA_OEMESON = "-Dauto_features=disabled -Dcommand=enabled"

# Our adapters have the sonames of AMD's libraries, and no package may come to depend on them for those.
PRIVATE_LIBS = "libvart-dpu-runner.so libvart-dpu-runner.so.2 libvart-dpu-runner.so.3"
PRIVATE_LIBS += "libdputils.so libhineon.so.1 libn2cube.so.4"
