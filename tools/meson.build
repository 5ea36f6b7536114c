# SPDX-License-Identifier: MIT
executable('accelq', 'accelq.c', 'cli.c', 'infer.c', '../libsched/error.c',
           c_args: '-DVERSION="@0@"'.format(meson.project_version()),
           include_directories: top_inc,
           dependencies: accelq_dep,
           install: true)

# Installed only beside the tests, which run them.
foreach example : ['minimal']
  executable(example, 'examples' / example + '.c',
             dependencies: accelq_dep,
             install: get_option('tests'),
             install_dir: get_option('libexecdir') / 'accelq')
endforeach
