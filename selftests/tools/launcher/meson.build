# SPDX-License-Identifier: MIT
dl_dep = cc.find_library('dl')

if not meson.is_cross_build()
  test('defaults', executable('defaults_test', 'defaults_test.c',
                              dependencies: [kselftest_dep, model_dep]),
       protocol: 'tap')
  test('pynq_guard', find_program('pynq_guard_test.py'), protocol: 'tap', timeout: 120)
  test('launcher_usage', find_program('usage_test'), protocol: 'tap',
       env: {'ACCELQ': meson.project_build_root() / 'tools/accelq'})
endif

executable('default_queues_test', 'default_queues_test.c',
           link_with: app_lib,
           dependencies: [app_deps, kselftest_dep],
           install: true, install_dir: tests_dir)

# Stand-ins for AMD's runner, for the adapter, and for programs that use VART.
standins = {}
foreach name, soname : {'amd': '.so.2', 'adapter': '.so', 'needy': '.so'}
  standins += {name: shared_library('standin-' + name, 'standin_runner.c',
                                    c_args: ['-DNAME="@0@"'.format(name), '-D' + name.to_upper()],
                                    link_args: '-Wl,-soname,libvart-dpu-runner' + soname,
                                    link_with: name == 'needy' ? standins['amd'] : [],
                                    install: true, install_dir: tests_dir)}
endforeach
executable('standin_linked', 'standin_program.c', c_args: '-DLINKED=1', link_with: standins['amd'],
           dependencies: dl_dep, install: true, install_dir: tests_dir)
executable('standin_program', 'standin_program.c', c_args: '-DLINKED=0', dependencies: dl_dep,
           install: true, install_dir: tests_dir)

install_data('launcher_test', install_dir: tests_dir)
