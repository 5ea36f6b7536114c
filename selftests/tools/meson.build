# SPDX-License-Identifier: MIT
tests_dir = get_option('libexecdir') / 'accelq'

executable('infer_cases_test', 'infer_cases_test.c',
           dependencies: [accelq_dep, board_dep, cases_dep, kselftest_dep, netgen_dep],
           install: true, install_dir: tests_dir)
executable('counters_test', 'counters_test.c',
           dependencies: [accelq_dep, board_dep, kselftest_dep, netgen_dep],
           install: true, install_dir: tests_dir)
install_data('infer_test', 'tap.sh', install_dir: tests_dir)
