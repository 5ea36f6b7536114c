# SPDX-License-Identifier: MIT
bank_code_sources = files('../../../driver/dpu/bank_code.c')
foreach name, sources : {'bank_code': bank_code_sources, 'isa': [], 'shape': [], 'verify': []}
  test(name, executable(name + '_test', name + '_test.c', sources,
                        dependencies: [kselftest_dep, host_dep, stream_dep, m_dep]),
       protocol: 'tap', timeout: 600)
endforeach

executable('verify_fuzz', 'verify_fuzz.c', code_fuzz_sources, dependencies: fuzz_dep,
           build_by_default: false)

test('policy', executable('policy_test', 'policy_test.c', 'policy_reference.c', 'policy_world.c',
                          '../../../driver/policy/policy.c',
                          include_directories: top_inc,
                          c_args: '-fno-strict-aliasing',
                          dependencies: [kselftest_dep, kernel_lib_dep]),
     protocol: 'tap', timeout: 600)
