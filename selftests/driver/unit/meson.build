# SPDX-License-Identifier: MIT
bank_code_sources = files('../../../driver/dpu/bank_code.c')
foreach name, sources : {'bank_code': bank_code_sources, 'isa': [], 'shape': [], 'sight': [],
                         'verify': []}
  test(name, executable(name + '_test', name + '_test.c', sources,
                        dependencies: [kselftest_dep, host_dep, stream_dep, m_dep]),
       protocol: 'tap', timeout: 600)
endforeach

executable('verify_fuzz', 'verify_fuzz.c', code_fuzz_sources, dependencies: fuzz_dep,
           build_by_default: false)

policy_sources = files('../../../driver/policy/arrivals.c', '../../../driver/policy/budgets.c',
                       '../../../driver/policy/floor.c',
                       '../../../driver/policy/policy.c', '../../../driver/policy/shares.c')

test('policy', executable('policy_test', 'policy_test.c', 'policy_reference.c', 'policy_world.c',
                          policy_sources,
                          include_directories: top_inc,
                          c_args: '-fno-strict-aliasing',
                          dependencies: [kselftest_dep, kernel_lib_dep]),
     protocol: 'tap', timeout: 600)

timeline_test = executable('timeline_test', 'timeline_test.c', 'timeline.c', policy_sources,
                           '../../../common/admission.c',
                           include_directories: top_inc,
                           c_args: '-fno-strict-aliasing',
                           dependencies: [kselftest_dep, kernel_lib_dep])
test('timeline', timeline_test, args: ['-T', 'a_million_admitted_sets_miss_nothing'],
     protocol: 'tap', timeout: 600)
test('guarantee', timeline_test, args: ['-t', 'a_million_admitted_sets_miss_nothing'],
     suite: 'test-all', protocol: 'tap', timeout: 900)
