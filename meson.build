# SPDX-License-Identifier: MIT
project('accelq', 'c',
        version: '0.1.0',
        license: ['MIT', 'GPL-2.0-only'],
        meson_version: '>= 0.55',
        default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized'])

cc = meson.get_compiler('c')
add_project_arguments('-D_GNU_SOURCE', language: 'c')

# Headers of other directories are named from the top: "isa/isa.h", "uapi/accelq.h".
top_inc = include_directories('.')

subdir('isa')
subdir('libsched')
subdir('tools')
if get_option('n2cube') or get_option('tests')
  subdir('n2cube')
endif
subdir('vart')
subdir('python')
subdir('packaging')
if get_option('tests')
  subdir('selftests')
endif
