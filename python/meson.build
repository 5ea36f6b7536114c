# SPDX-License-Identifier: MIT
# cffi runs in the Python that runs Meson. The module uses Python's stable ABI, so the target's
# headers may be of any version.
generator_python = import('python').find_installation(modules: 'cffi',
                                                      required: get_option('python'))
python_headers = dependency('python3', method: 'pkg-config', required: get_option('python'))
if not (generator_python.found() and python_headers.found())
  subdir_done()
endif
package_dir = get_option('python_dir') / 'accelq'

headers = files('../libsched/include/accelq.h', '../libsched/include/accelq_convert.h')
if accelq_image_dep.found()
  headers += files('../libsched/include/accelq_image.h')
endif
binding = custom_target('binding', input: ['bind.py', headers], output: '_ffi.c',
                        command: [generator_python, '@INPUT@', '@OUTPUT@'])

# Only the generated code is exempt from warnings, as no other is in this module.
shared_module('_ffi', binding, name_prefix: '', name_suffix: 'abi3.so',
              c_args: '-w',
              dependencies: [accelq_dep, accelq_image_dep,
                             python_headers.partial_dependency(compile_args: true)],
              install: true, install_dir: package_dir)

install_data('accelq/__init__.py', 'accelq/_device.py', 'accelq/_errors.py', 'accelq/_events.py',
             'accelq/_ffi.pyi', 'accelq/_handle.py', 'accelq/_info.py', 'accelq/_job.py',
             'accelq/_model.py', 'accelq/_operators.py', 'accelq/_picture.py', 'accelq/_tensor.py',
             'accelq/py.typed',
             install_dir: package_dir)
