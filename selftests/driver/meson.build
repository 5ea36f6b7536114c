# SPDX-License-Identifier: MIT
foreach name : ['calls', 'completion', 'queues', 'shares']
  executable(name + '_test', name + '_test.c',
             dependencies: [rig_dep, uring_dep, dependency('threads')],
             install: true, install_dir: tests_dir)
endforeach

# Isolation and faults
foreach name : ['cache', 'exit', 'hang', 'hog', 'limits', 'memory', 'nomem', 'own_code', 'secrets',
                'spans', 'tree', 'unbind', 'verifier']
  executable(name + '_test', name + '_test.c', dependencies: machine_dep,
             install: true, install_dir: tests_dir)
endforeach

install_data('kernels/real_board_test', install_dir: tests_dir)

if not meson.is_cross_build()
  subdir('unit')
endif
subdir('stress')
subdir('fuzz')
