# SPDX-License-Identifier: MIT
netgen_deps = [isa_dep, model_dep, cc.find_library('m')]

# The reference's inner loops vectorise only at -O3.
netgen_dep = declare_dependency(
  dependencies: netgen_deps,
  link_with: static_library('netgen',
                            'compile.c', 'dnndk.c', 'graph.c', 'message.c', 'netgen.c', 'place.c',
                            'reference.c', 'stream.c', 'write.c',
                            dependencies: netgen_deps,
                            override_options: ['optimization=3']))

netgen_exe = executable('accelq-netgen', 'main.c',
                        dependencies: [netgen_dep, dependency('zlib')],
                        install: true)

if not meson.is_cross_build()
  test('netgen', executable('netgen_test', 'netgen_test.c',
                            dependencies: [kselftest_dep, host_dep, netgen_dep]),
       protocol: 'tap', suite: 'test-all', timeout: 600)
endif
