# SPDX-License-Identifier: MIT
require ${@bb.utils.contains('DISTRO_FEATURES', 'accelq', 'recipes-kernel/linux/accelq-kernel.inc', '', d)}
