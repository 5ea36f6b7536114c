# SPDX-License-Identifier: MIT
executable('accelq-demo', 'demo.c',
           dependencies: [accelq_dep, board_dep, dependency('zlib')],
           install: true, install_dir: tests_dir)
