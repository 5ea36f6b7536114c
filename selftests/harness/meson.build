# SPDX-License-Identifier: MIT
subdir('lib')
subdir('netgen')
subdir('rig')
subdir('kselftest')
if not meson.is_cross_build()
  subdir('fuzz')
  test('layers', find_program('layers/layers_test'), protocol: 'tap')
endif

install_data('each', 'tap.sh', install_dir: tests_dir)
