# SPDX-License-Identifier: MIT
# The first two find libn2cube only under "accelq run".
executable('n2cube_test', 'n2cube_test.c',
           dependencies: [accelq_dep, board_dep, kselftest_dep, n2cube_dep, netgen_dep,
                          dependency('threads')],
           install: true, install_dir: tests_dir)
executable('n2cube_case', 'n2cube_case.c', dependencies: [cases_dep, n2cube_dep],
           install: true, install_dir: tests_dir)
executable('silicon_test', 'silicon_test.c', dependencies: [accelq_dep, kselftest_dep, m_dep],
           install: true, install_dir: tests_dir)
