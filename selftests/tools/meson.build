# SPDX-License-Identifier: MIT
executable('infer_cases_test', 'infer_cases_test.c',
           dependencies: [accelq_dep, board_dep, cases_dep, kselftest_dep, netgen_dep],
           install: true, install_dir: tests_dir)
executable('counters_test', 'counters_test.c',
           dependencies: [accelq_dep, board_dep, kselftest_dep, netgen_dep],
           install: true, install_dir: tests_dir)
executable('on_terminal', 'on_terminal.c', dependencies: cc.find_library('util'),
           install: true, install_dir: tests_dir)
install_data('infer_test', install_dir: tests_dir)

if not meson.is_cross_build()
  executable('xclbin_tool', 'xclbin_tool.c', c_args: xrt_args,
             dependencies: cc.find_library('xrt_coreutil'))
  sanitize = ['-fsanitize=address,undefined', '-fno-sanitize-recover=all']
  executable('overlay_mutate', 'overlay_mutate.c', overlay_sources,
             files('../../tools/cli.c', '../../tools/options.c'),
             c_args: sanitize, link_args: sanitize, override_options: ['optimization=1'],
             dependencies: [accelq_dep, model_dep, dependency('jansson'), overlay_deps])
endif

subdir('launcher')
