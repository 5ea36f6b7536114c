# SPDX-License-Identifier: MIT
subdir('lib')
subdir('netgen')
subdir('rig')
subdir('kselftest')
if not meson.is_cross_build()
  subdir('fuzz')
endif

install_data('tap.sh', install_dir: tests_dir)
