# SPDX-License-Identifier: MIT

test('error', executable('error_test', 'error_test.c',
                         dependencies: [kselftest_dep, model_dep, dependency('threads')]),
     protocol: 'tap')
test('xmodel', executable('xmodel_test', 'xmodel_test.c',
                          dependencies: [kselftest_dep, netgen_dep]),
     protocol: 'tap', timeout: 300)

test('netgen', executable('netgen_test', 'netgen_test.c', '../../driver/dpu/verify.c',
                          dependencies: [kselftest_dep, host_dep, netgen_dep]),
     protocol: 'tap', timeout: 600)

foreach name : ['cut_models', 'cut_streams']
  test(name, executable(name + '_test', name + '_test.c', 'cut_rig.c', '../../driver/dpu/verify.c',
                        dependencies: [kselftest_dep, host_dep, netgen_dep, stream_dep]),
       protocol: 'tap', timeout: 1800)
endforeach

foreach name, sources : {'isa': [], 'mock': [], 'mock_modes': [],
                         'verify': ['../../driver/dpu/verify.c']}
  test(name, executable(name + '_test', name + '_test.c', sources,
                        dependencies: [kselftest_dep, host_dep, stream_dep, cc.find_library('m')]),
       protocol: 'tap', timeout: 600)
endforeach

test('policy', executable('policy_test', 'policy_test.c', 'policy_reference.c', 'policy_world.c',
                          '../../driver/policy.c',
                          include_directories: top_inc,
                          c_args: '-fno-strict-aliasing',
                          dependencies: [kselftest_dep, kernel_lib_dep]),
     protocol: 'tap', timeout: 600)
