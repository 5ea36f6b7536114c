# SPDX-License-Identifier: MIT
# The libraries have the names of AMD's, so they stay in a folder that only "accelq run" names.
n2cube_dir = get_option('prefix') / get_option('libdir') / 'accelq' / 'n2cube'
n2cube_libs = []

# Each library links the ones before it. Its linker script gives each function the names by which
# C++ and Python programs know it.
foreach part : [['hineon', ['hineon.c'], {'soversion': '1'}],
                ['n2cube', ['copy.c', 'error.c', 'kernel.c', 'softmax.c', 'split.c', 'task.c',
                            'tensor.c'], {'soversion': '4'}],
                ['dputils', ['dputils.c'], {}]]
  script = part[0] + '.ld'
  n2cube_libs += shared_library(part[0], part[1],
                                c_args: '-Wno-unused-parameter',
                                include_directories: top_inc,
                                dependencies: [accelq_dep, m_dep, dependency('threads')],
                                link_with: n2cube_libs,
                                link_args: ['-Wl,' + meson.current_source_dir() / script,
                                            '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
                                            '-Wl,-Bsymbolic-functions'],
                                link_depends: [script, 'exports.map'],
                                override_options: ['optimization=3'],
                                install: true, install_dir: n2cube_dir,
                                install_rpath: '$ORIGIN:$ORIGIN/../..',
                                kwargs: part[2])
endforeach
n2cube_dep = declare_dependency(link_with: n2cube_libs, include_directories: 'include')

install_headers('include/dnndk/dnndk.h', 'include/dnndk/dputils.h', 'include/dnndk/n2cube.h',
                subdir: 'accelq-n2cube/dnndk')
import('pkgconfig').generate(name: 'accelq-n2cube', subdirs: 'accelq-n2cube',
                             description: 'DNNDK\'s N2Cube on accelq',
                             libraries: ['-L${libdir}/accelq/n2cube', '-ldputils', '-ln2cube',
                                         '-lhineon'])
