# SPDX-License-Identifier: MIT
executable('board_test', 'board_test.c',
           dependencies: [board_dep, isa_dep, kselftest_dep, dependency('zlib')],
           install: true, install_dir: tests_dir)

if not meson.is_cross_build()
  foreach name : ['mock', 'mock_modes']
    test(name, executable(name + '_test', name + '_test.c',
                          dependencies: [kselftest_dep, host_dep, stream_dep, m_dep]),
         protocol: 'tap', timeout: 600)
  endforeach
endif
