# SPDX-License-Identifier: MIT
if not cc.has_header_symbol('kselftest_harness.h', 'FIXTURE_TEARDOWN_PARENT',
                            dependencies: kselftest_dep, args: '-D_GNU_SOURCE')
  error('-Dkernel_tools must be the source of Linux 6.9 or later, whatever the board runs')
endif

rig_deps = [accelq_dep, board_dep, netgen_dep, uring_dep, dependency('zlib')]

# Linked whole: nothing names the constructor, or the ioctl() that the library is to find.
rig_dep = declare_dependency(
  dependencies: rig_deps + [kselftest_dep],
  link_whole: static_library('rig', 'client.c', 'raw.c', 'rig.c', 'spy.c', 'trace.c',
                             dependencies: rig_deps))

machine_dep = declare_dependency(
  dependencies: [rig_dep, stream_dep, dependency('threads')],
  link_with: static_library('machine', 'hand.c', 'machine.c',
                            dependencies: rig_deps + [stream_dep]))
