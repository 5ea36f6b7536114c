# SPDX-License-Identifier: MIT
executable('board_test', 'board_test.c',
           dependencies: [board_dep, isa_dep, kselftest_dep, dependency('zlib')],
           install: true, install_dir: get_option('libexecdir') / 'accelq')
