# SPDX-License-Identifier: MIT
# These need no device. The guest runs them too, for NEON.
plain_tests = {'ops': [], 'xir_ops': []}
if not get_option('image').disabled()
  plain_lib = static_library('plain', 'frames.c', 'plain.c', convert_sources, image_sources,
                             '../../../libsched/base/error.c', include_directories: top_inc)
  plain_dep = declare_dependency(link_with: plain_lib)
  plain_tests += {'convert': plain_dep}
endif
# OpenCV is the reference for pictures, and their peer in "make bench".
if have_pictures
  imgproc_dep = declare_dependency(
    compile_args: opencv_args,
    dependencies: [cc.find_library('opencv_core'), cc.find_library('opencv_imgproc')])
  plain_tests += {'opencv': declare_dependency(sources: 'opencv_reference.cpp',
                                               dependencies: [plain_dep, imgproc_dep])}
endif

foreach name, deps : plain_tests
  exe = executable(name + '_test', name + '_test.c', dependencies: [kselftest_dep, deps, ops_dep],
                   install: true, install_dir: tests_dir)
  if not meson.is_cross_build()
    test(name, exe, protocol: 'tap')
  endif
endforeach

executable('ops_bench', 'ops_bench.c', dependencies: ops_dep, install: true, install_dir: tests_dir)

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
  executable('tensors_bench', 'bench.c', include_directories: top_inc,
             dependencies: accelq_image_dep,
             install: true, install_dir: tests_dir)
endif
