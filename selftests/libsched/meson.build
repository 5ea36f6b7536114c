# SPDX-License-Identifier: MIT
if not meson.is_cross_build()
  test('error', executable('error_test', 'error_test.c',
                           dependencies: [kselftest_dep, model_dep, dependency('threads')]),
       protocol: 'tap')
  subdir('reader')
  subdir('cutter')
endif
subdir('jobs')
subdir('tensors')
