# SPDX-License-Identifier: MIT
require accelq.inc

ACCELQ_PARTS += "meson.build meson_options.txt libsched packaging tools vart"
DEPENDS = "elfutils file jansson liburing protobuf-c protobuf-c-native"

inherit meson pkgconfig

EXTRA_OEMESON = "-Dauto_features=disabled -Dcommand=enabled"

# Our plug-ins have the soname of AMD's runner, and no package may come to depend on them for it.
PRIVATE_LIBS = "libvart-dpu-runner.so libvart-dpu-runner.so.2 libvart-dpu-runner.so.3"
