# SPDX-License-Identifier: MIT
# The optional parts are libraries of their own. accelq_image_dep and accelq_xrt_dep are not found
# unless theirs is built.
image_sources = files('colour.c', 'image.c', 'pixels.c', 'resample.c')
image_needs = get_option('image').disabled() ? dependency('', required: false) : m_dep
# By name, as Debian's xrt.pc has a wrong prefix.
xrt_args = ['-isystem', meson.get_external_property('sys_root', '') + get_option('xrt_headers')]
xrt_dep = cc.find_library('xrt_coreutil', required: get_option('xrt'))
if xrt_dep.found() and cc.check_header('xrt/xrt_bo.h', args: xrt_args, required: get_option('xrt'))
  xrt_dep = declare_dependency(compile_args: xrt_args, dependencies: xrt_dep)
else
  xrt_dep = dependency('', required: false)
endif

addons = {
  'image': {'sources': [image_sources, 'quantizer.c'], 'needs': image_needs, 'public': [],
            'cflags': [], 'description': 'Pictures into accelq tensors'},
  'xrt': {'sources': ['xrt.c'], 'needs': xrt_dep, 'public': [xrt_dep],
          'cflags': ['-I' + get_option('xrt_headers')],
          'description': 'XRT buffer objects as accelq tensors'},
}

foreach name, addon : addons
  dep = dependency('', required: false)
  if addon['needs'].found()
    map = meson.current_source_dir() / 'libaccelq-' + name + '.map'
    lib = shared_library('accelq-' + name, addon['sources'],
                         include_directories: top_inc,
                         link_with: ops_lib,
                         dependencies: [accelq_dep, addon['needs'], m_dep],
                         gnu_symbol_visibility: 'hidden',
                         link_args: ['-Wl,--version-script=' + map, '-Wl,--no-undefined-version'],
                         link_depends: map,
                         version: meson.project_version(),
                         install: true)
    dep = declare_dependency(link_with: lib, dependencies: [accelq_dep, addon['public']])
    install_headers('../include/accelq_' + name + '.h')
    import('pkgconfig').generate(lib, name: 'libaccelq-' + name, filebase: 'libaccelq-' + name,
                                 description: addon['description'],
                                 requires: accelq_lib, extra_cflags: addon['cflags'])
  endif
  set_variable('accelq_' + name + '_dep', dep)
endforeach
