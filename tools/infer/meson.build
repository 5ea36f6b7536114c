# SPDX-License-Identifier: MIT
command_sources += files('infer.c', 'input.c', 'labels.c', 'npy.c', 'output.c')

required = get_option('tests') and not get_option('pictures').disabled() ? true : get_option('pictures')
# By name, as Debian has opencv4.pc only in the package that installs all of OpenCV. The C compiler
# looks first, so that a build without pictures needs no C++.
opencv_args = ['-isystem', meson.get_external_property('sys_root', '') + get_option('opencv_headers')]
opencv_deps = [cc.find_library('opencv_core', required: required),
               cc.find_library('opencv_imgcodecs', required: required)]
have_pictures = (have['command'] and accelq_image_dep.found() and
                 opencv_deps[0].found() and opencv_deps[1].found() and
                 add_languages('cpp', native: false, required: required) and
                 meson.get_compiler('cpp').check_header(meson.current_source_dir() / 'opencv.hpp',
                                                        args: opencv_args, required: required))
if have_pictures
  decoder_dir = get_option('prefix') / get_option('libdir') / 'accelq'
  executable('decode-picture', 'decode.cpp', cpp_args: opencv_args, include_directories: top_inc,
             dependencies: [opencv_deps, dependency('zlib')],
             install: true, install_dir: decoder_dir)
  command_sources += files('picture.c')
  command_deps += accelq_image_dep
  command_args += '-DDECODER="@0@"'.format(decoder_dir / 'decode-picture')
endif
command_args += '-DHAVE_PICTURES=@0@'.format(have_pictures.to_int())
