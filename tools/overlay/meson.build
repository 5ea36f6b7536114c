# SPDX-License-Identifier: MIT
required = get_option('tests') and not meson.is_cross_build() ? true : get_option('overlay')
overlay_sources = files('app.c', 'draft.c', 'merge.c', 'metadata.c', 'overlay.c', 'source.c',
                        'tree.c', 'xclbin.c', 'zocl.c')
# By name, as libfdt has no .pc file before 1.7.
overlay_deps = [cc.find_library('fdt', has_headers: 'libfdt.h', required: required),
                dependency('expat', required: required, include_type: 'system'),
                dependency('uuid', required: required, include_type: 'system')]

found = true
foreach dep : overlay_deps
  found = found and dep.found()
endforeach
if found
  command_sources += overlay_sources
  command_deps += overlay_deps
endif
command_args += '-DHAVE_OVERLAY=@0@'.format(found.to_int())
