# SPDX-License-Identifier: MIT
app_deps = [accelq_dep, board_dep, netgen_dep, m_dep]
app_lib = static_library('app', 'app.c', dependencies: app_deps)

foreach name : ['deadlines', 'fences', 'graph', 'order', 'submit', 'threads']
  executable(name + '_test', name + '_test.c',
             link_with: app_lib,
             dependencies: [app_deps, kselftest_dep, uring_dep, dependency('threads'),
                            dependency('zlib'), cc.find_library('dl')],
             install: true, install_dir: tests_dir)
endforeach

executable('fork_test', 'fork_test.c', link_with: app_lib, dependencies: [app_deps, machine_dep],
           install: true, install_dir: tests_dir)

executable('spill_test', 'spill_test.c',
           link_with: app_lib,
           dependencies: [app_deps, kselftest_dep, model_dep],
           install: true, install_dir: tests_dir)

executable('library_test', 'library_test.c',
           dependencies: [rig_dep, uring_dep, dependency('threads')],
           install: true, install_dir: tests_dir)
