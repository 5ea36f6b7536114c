# SPDX-License-Identifier: MIT
executable('accelq', 'accelq.c', 'cli.c', 'infer.c', '../libsched/error.c',
           c_args: '-DVERSION="@0@"'.format(meson.project_version()),
           include_directories: top_inc,
           dependencies: accelq_dep,
           install: true)

subdir('examples')
