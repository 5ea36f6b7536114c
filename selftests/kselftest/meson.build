# SPDX-License-Identifier: MIT
rig_deps = [accelq_dep, board_dep, netgen_dep, dependency('zlib')]

# Linked whole: nothing names the constructor, or the ioctl() that the library is to find.
rig_dep = declare_dependency(
  dependencies: rig_deps + [kselftest_dep],
  link_whole: static_library('rig', 'client.c', 'raw.c', 'rig.c', 'spy.c', 'trace.c',
                             dependencies: rig_deps))

foreach name : ['calls', 'completion', 'library', 'queues', 'shares']
  executable(name + '_test', name + '_test.c',
             dependencies: [rig_dep, uring_dep, dependency('threads')],
             install: true, install_dir: get_option('libexecdir') / 'accelq')
endforeach

# Isolation and faults
machine_dep = declare_dependency(
  dependencies: [rig_dep, stream_dep, uring_dep],
  link_with: static_library('machine', 'hand.c', 'machine.c',
                            dependencies: rig_deps + [stream_dep, uring_dep]))

foreach name : ['cache', 'exit', 'hang', 'hog', 'limits', 'nomem', 'secrets', 'tree', 'unbind',
                'verifier']
  executable(name + '_test', name + '_test.c', dependencies: machine_dep,
             install: true, install_dir: get_option('libexecdir') / 'accelq')
endforeach
