# SPDX-License-Identifier: MIT
if not meson.is_cross_build()
  executable('seeds', 'seeds.c', dependencies: netgen_dep)

  # These link only with Clang, in the build that ./run sets up.
  code = ['code.c', '../../driver/dpu/verify.c']
  foreach name, sources : {'xmodel': ['message.c'], 'verify': code,
                           'cut': code + ['../unit/cut_rig.c']}
    wraps = name == 'xmodel' ? ['-Wl,--wrap=arena_alloc,--wrap=arena_array'] : []
    executable(name + '_fuzz', name + '_fuzz.c', 'fuzz.c', sources,
               dependencies: [host_dep, netgen_dep, stream_dep],
               link_args: ['-fsanitize=fuzzer'] + wraps,
               build_by_default: false)
  endforeach
endif

executable('ioctl_fuzz', 'ioctl_fuzz.c', 'jobs.c', 'objects.c', 'request.c',
           dependencies: [havoc_dep, stream_dep, uring_dep, dependency('threads')],
           install: true, install_dir: get_option('libexecdir') / 'accelq')
