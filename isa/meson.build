# SPDX-License-Identifier: MIT
isa_lib = static_library('dpu-isa',
                         'clear.c', 'clock.c', 'codec.c', 'footprint.c', 'format.c', 'order.c',
                         'shape.c', 'sight.c', 'target.c', 'verify.c', 'walk.c', 'window.c',
                         'writer.c',
                         include_directories: top_inc,
                         gnu_symbol_visibility: 'hidden',
                         pic: true)
isa_dep = declare_dependency(link_with: isa_lib, include_directories: top_inc)
