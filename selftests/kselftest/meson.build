# SPDX-License-Identifier: MIT
if not cc.has_header_symbol('kselftest_harness.h', 'FIXTURE_TEARDOWN_PARENT',
                            dependencies: kselftest_dep, args: '-D_GNU_SOURCE')
  error('-Dkernel_tools must be the source of Linux 6.9 or later, whatever the board runs')
endif

tests_dir = get_option('libexecdir') / 'accelq'
rig_deps = [accelq_dep, board_dep, netgen_dep, dependency('zlib')]

# Linked whole: nothing names the constructor, or the ioctl() that the library is to find.
rig_dep = declare_dependency(
  dependencies: rig_deps + [kselftest_dep],
  link_whole: static_library('rig', 'client.c', 'raw.c', 'rig.c', 'spy.c', 'trace.c',
                             dependencies: rig_deps))

foreach name : ['calls', 'completion', 'library', 'queues', 'shares']
  executable(name + '_test', name + '_test.c',
             dependencies: [rig_dep, uring_dep, dependency('threads')],
             install: true, install_dir: tests_dir)
endforeach

# Isolation and faults
machine_dep = declare_dependency(
  dependencies: [rig_dep, stream_dep, uring_dep, dependency('threads')],
  link_with: static_library('machine', 'hand.c', 'machine.c',
                            dependencies: rig_deps + [stream_dep, uring_dep]))

foreach name : ['cache', 'exit', 'hang', 'hog', 'limits', 'nomem', 'secrets', 'tree', 'unbind',
                'verifier']
  executable(name + '_test', name + '_test.c', dependencies: machine_dep,
             install: true, install_dir: tests_dir)
endforeach

# The kernel's own runner. It wants a folder for each collection, where it looks for the settings.
kselftest_dir = kernel_tools / 'tools/testing/selftests'
install_data(kselftest_dir / 'run_kselftest.sh', install_dir: tests_dir, install_mode: 'rwxr-xr-x')
install_subdir(kselftest_dir / 'kselftest', install_dir: tests_dir)
install_data('kselftest-list.txt', install_dir: tests_dir)
install_data('config', 'settings', install_dir: tests_dir / 'accelq')

install_data('../kernels/each', '../kernels/real_board_test', install_dir: tests_dir)
