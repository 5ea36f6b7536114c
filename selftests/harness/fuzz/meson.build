# SPDX-License-Identifier: MIT
executable('seeds', 'seeds.c', dependencies: netgen_dep)

# The fuzzers stand beside the other tests of what they fuzz. They link only with Clang, in the
# build that ./run sets up.
fuzz_dep = declare_dependency(sources: files('fuzz.c'), link_args: '-fsanitize=fuzzer',
                              dependencies: [host_dep, netgen_dep, stream_dep])
code_fuzz_sources = files('code.c')
