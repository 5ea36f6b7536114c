# SPDX-License-Identifier: MIT
run_libdir = get_option('prefix') / get_option('libdir') / 'accelq'
run_adapter = run_libdir / 'vart/libvart-dpu-runner.so'
run_pythondir = get_option('prefix') / get_option('datadir') / 'accelq/python'
run_args = ['-DADAPTER="@0@"'.format(run_adapter),
            '-DN2CUBE_DIR="@0@"'.format(run_libdir / 'n2cube'),
            '-DPRELOADS_DIR="@0@"'.format(run_libdir),
            '-DPYTHON_DIR="@0@"'.format(run_pythondir)]

command_sources += files('config.c', 'run.c', 'switch.c')
command_args += run_args

if have['command']
  shared_module('vart-missing', 'missing.c', name_prefix: '', c_args: run_args,
                link_args: '-Wl,-soname,libvart-dpu-runner.so',
                install: true, install_dir: run_libdir)
  shared_module('vart-switch', 'preload.c', name_prefix: '',
                link_args: '-Wl,--auxiliary=' + run_adapter,
                install: true, install_dir: run_libdir)
  install_data('python/accelq_hook.py', 'python/accelq_pynq.py', 'python/sitecustomize.py',
               install_dir: run_pythondir)
  configure_file(input: 'python/accelq-switch.pth.in', output: '@BASENAME@',
                 configuration: {'PYTHON_DIR': run_pythondir}, install_dir: run_pythondir)
endif
