# SPDX-License-Identifier: MIT
foreach name, suite : {'cut_models': 'test-all', 'cut_streams': [], 'fit': []}
  test(name, executable(name + '_test', name + '_test.c', 'fill.c', 'sim.c',
                        dependencies: [kselftest_dep, host_dep, netgen_dep, stream_dep]),
       protocol: 'tap', suite: suite, timeout: 1800)
endforeach

executable('cut_fuzz', 'cut_fuzz.c', 'fill.c', 'sim.c', code_fuzz_sources,
           dependencies: fuzz_dep, build_by_default: false)
