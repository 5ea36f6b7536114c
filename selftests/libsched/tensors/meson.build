# SPDX-License-Identifier: MIT
# These need no device. The guest runs them too, for NEON.
foreach name, sources : {'ops': [],
                         'convert': [convert_sources, '../../../libsched/convert/image.c',
                                     '../../../libsched/base/error.c']}
  if name == 'convert' and get_option('image').disabled()
    continue
  endif
  exe = executable(name + '_test', name + '_test.c', sources,
                   dependencies: [kselftest_dep, ops_dep, yuv_dep],
                   install: true, install_dir: tests_dir)
  if not meson.is_cross_build()
    test(name, exe, protocol: 'tap')
  endif
endforeach

shared_deps = [accelq_dep, board_dep, netgen_dep]
shared_lib = static_library('shared', 'shared.c', dependencies: shared_deps)
executable('zerocopy_test', 'zerocopy_test.c',
           link_with: shared_lib,
           dependencies: [shared_deps, kselftest_dep, dependency('libdrm', include_type: 'system')],
           install: true, install_dir: tests_dir)

executable('vivid_white', 'vivid_white.c', install: true, install_dir: tests_dir)
install_data('examples_test', install_dir: tests_dir)

if not get_option('image').disabled()
  executable('coherence_test', 'coherence_test.c',
             link_with: shared_lib,
             dependencies: [shared_deps, kselftest_dep, accelq_image_dep],
             install: true, install_dir: tests_dir)
  executable('tensors_bench', 'bench.c', dependencies: accelq_image_dep,
             install: true, install_dir: tests_dir)
endif
