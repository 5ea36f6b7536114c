# SPDX-License-Identifier: MIT
# By the C compiler first, so that a build without VART needs no C++.
vart_deps = []
foreach name : ['vart-runner', 'xir']
  vart_deps += cc.find_library(name, required: get_option('vart'))
endforeach
if not (vart_deps[0].found() and vart_deps[1].found() and
        add_languages('cpp', native: false, required: get_option('vart')))
  subdir_done()
endif
cpp = meson.get_compiler('cpp')
# VART's headers include those of other packages, so it is not enough that they exist.
if not cpp.check_header('vart/runner_ext.hpp', prefix: '#include <xir/graph/graph.hpp>',
                        args: '-std=gnu++17', required: get_option('vart'))
  subdir_done()
endif

# VART's headers have no version, but this function came with 3.0.
vart_major = cpp.compiles('''#include <vart/tensor_buffer.hpp>
                             auto f = vart::TensorBuffer::create_unowned_device_tensor_buffer;''',
                          args: '-std=gnu++17', name: 'VART 3') ? '3' : '2'
vart_dir = get_option('prefix') / get_option('libdir') / 'accelq' / 'vart'
# XIR's attributes are std::any only from C++17 on. In a plain build, -O3 still vectorises the
# conversion, and keeps calls into libstdc++ out of the preloaded library.
vart_options = ['cpp_std=gnu++17', 'optimization=3']
vart_args = ['-DVART_MAJOR="@0@"'.format(vart_major), '-DVART_DIR="@0@"'.format(vart_dir)]
# A VART that was built for the Vivado flow has no XRT.
if cpp.has_header('xir/xrt_device_handle.hpp')
  vart_args += '-DHAVE_XRT_DEVICE_HANDLE'
endif

install_data('arrays.py', install_dir: vart_dir)
shared_module('accelq-vart', 'buffer.cpp', 'compiled.cpp', 'device.cpp', 'job.cpp', 'python.cpp',
              'runner.cpp', 'shown.cpp', 'subgraph.cpp', 'xrt.cpp',
              cpp_args: vart_args,
              include_directories: top_inc,
              dependencies: [accelq_dep, vart_deps, dependency('threads')],
              link_args: '-Wl,--no-undefined',
              override_options: vart_options,
              gnu_symbol_visibility: 'inlineshidden',
              install: true, install_dir: vart_dir, install_rpath: '$ORIGIN/../..')

# A set-user-ID program ignores $ORIGIN.
shared_library('vart-dpu-runner', 'entry.cpp',
               cpp_args: [vart_args, '-fno-exceptions', '-fasynchronous-unwind-tables',
                          '-U_GLIBCXX_ASSERTIONS'],
               dependencies: [cc.find_library('dl'), dependency('threads')],
               link_args: ['-Wl,--disable-new-dtags', '-Wl,-Bsymbolic-functions',
                           '-Wl,--version-script=' + meson.current_source_dir() / 'entry.map'],
               link_depends: 'entry.map',
               override_options: vart_options,
               soversion: vart_major,
               install: true, install_dir: vart_dir, install_rpath: '$ORIGIN:' + vart_dir)
