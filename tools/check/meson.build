# SPDX-License-Identifier: MIT
command_sources += files('bug_report.c', 'check.c', 'code.c', 'hardware.c', 'models.c', 'rig.c', 'rivals.c')
