# SPDX-License-Identifier: MIT
command_sources += files('check.c', 'code.c', 'hardware.c', 'models.c', 'rig.c', 'rivals.c')
