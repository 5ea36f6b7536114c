# SPDX-License-Identifier: MIT
havoc_dep = declare_dependency(
  dependencies: board_dep,
  link_with: static_library('havoc', 'havoc.c', dependencies: board_dep))

executable('stress', 'spans.c', 'stress.c', 'worker.c',
           dependencies: [accelq_dep, havoc_dep, netgen_dep, uring_dep, dependency('threads'),
                          dependency('zlib')],
           install: true, install_dir: tests_dir)
