# SPDX-License-Identifier: MIT
test('xmodel', executable('xmodel_test', 'xmodel_test.c',
                          dependencies: [kselftest_dep, netgen_dep]),
     protocol: 'tap', timeout: 300)

executable('xmodel_fuzz', 'xmodel_fuzz.c', 'message.c', dependencies: fuzz_dep,
           link_args: '-Wl,--wrap=arena_alloc,--wrap=arena_array', build_by_default: false)
