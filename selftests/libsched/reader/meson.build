# SPDX-License-Identifier: MIT
test('xmodel', executable('xmodel_test', 'xmodel_test.c',
                          dependencies: [kselftest_dep, netgen_dep]),
     protocol: 'tap', timeout: 300)

test('dnndk', executable('dnndk_test', 'dnndk_test.c', '../../../libsched/model/dnndk/find.c',
                         dependencies: [kselftest_dep, host_dep, netgen_dep]),
     protocol: 'tap', timeout: 300)

foreach name, mutator : {'xmodel': 'message.c', 'elf': 'words.c'}
  executable(name + '_fuzz', 'reader_fuzz.c', mutator, dependencies: fuzz_dep,
             link_args: '-Wl,--wrap=arena_alloc,--wrap=arena_array,--wrap=arena_copy',
             build_by_default: false)
endforeach
