# SPDX-License-Identifier: MIT
m_dep = cc.find_library('m')
protobuf_dep = dependency('libprotobuf-c')
uring_dep = dependency('liburing')
has_uring_cmd = cc.has_member('struct io_uring_sqe', 'cmd_op', dependencies: uring_dep,
                              prefix: '#define _GNU_SOURCE\n#include <liburing.h>')
summary('io_uring door', has_uring_cmd, bool_yn: true)

xir_pb = custom_target('xir.pb-c',
                       input: 'xir.proto',
                       output: ['xir.pb-c.c', 'xir.pb-c.h'],
                       command: [find_program('protoc-c'), '--proto_path=@CURRENT_SOURCE_DIR@',
                                 '--c_out=@OUTDIR@', '@INPUT@'])

# All that needs no device: the model reader, the cutter and the environment's defaults.
model_lib = static_library('model',
                           'arena.c',
                           'cut/cut.c',
                           'cut/emit.c',
                           'cut/liveness.c',
                           'cut/plan.c',
                           'cut/stream.c',
                           'cut/stubs.c',
                           'defaults.c',
                           'error.c',
                           'xmodel.c',
                           'xmodel_dpu.c',
                           'xmodel_graph.c',
                           xir_pb,
                           include_directories: top_inc,
                           dependencies: [isa_dep, protobuf_dep],
                           gnu_symbol_visibility: 'hidden',
                           pic: true)
model_dep = declare_dependency(link_with: model_lib,
                               sources: xir_pb[1],
                               include_directories: top_inc,
                               dependencies: [isa_dep, protobuf_dep])

# The built-in CPU operators. Linked whole, as accelq_op_attr() is public.
ops_lib = static_library('ops',
                         'ops/fixed.c',
                         'ops/layout.c',
                         'ops/math.c',
                         'ops/ops.c',
                         'ops/priorbox.c',
                         'ops/quantize.c',
                         'ops/transpose.c',
                         c_args: '-Wno-unused-parameter',
                         include_directories: top_inc,
                         dependencies: m_dep,
                         gnu_symbol_visibility: 'hidden',
                         pic: true)
ops_dep = declare_dependency(link_whole: ops_lib, include_directories: top_inc, dependencies: m_dep)

convert_sources = files('addon.c', 'convert/convert.c', 'convert/quantizer.c')

version_map = meson.current_source_dir() / 'libaccelq.map'
accelq_lib = shared_library('accelq',
                            'buffer.c',
                            'device.c',
                            'events.c',
                            'graph.c',
                            'graph_describe.c',
                            'graph_run.c',
                            'job.c',
                            'model.c',
                            'program.c',
                            'queue.c',
                            has_uring_cmd ? 'ring.c' : 'ring_none.c',
                            'subgraph.c',
                            'submit.c',
                            'tensor.c',
                            'wait.c',
                            'worker.c',
                            convert_sources,
                            dependencies: [model_dep, ops_dep, uring_dep, dependency('threads'), m_dep],
                            gnu_symbol_visibility: 'hidden',
                            link_args: '-Wl,--version-script=' + version_map,
                            link_depends: 'libaccelq.map',
                            version: meson.project_version(),
                            install: true)
accelq_dep = declare_dependency(link_with: accelq_lib, include_directories: 'include')

install_headers('include/accelq.h', 'include/accelq_convert.h', 'include/accelq_subgraph.h')
install_headers('../uapi/accelq.h', subdir: 'linux')
import('pkgconfig').generate(accelq_lib, name: 'libaccelq', filebase: 'libaccelq',
                             description: 'Shared, preemptible inference on an edge accelerator')

subdir('convert')

# The kernel's own tool makes the man pages from the headers. Debian has it in linux-kbuild-*.
kernel_doc = find_program(get_option('kernel_doc'), required: false)
if kernel_doc.found()
  custom_target('man3',
                input: ['include/accelq.h', 'include/accelq_convert.h', 'include/accelq_image.h',
                        'include/accelq_subgraph.h', 'include/accelq_xrt.h'],
                output: 'man3',
                command: [find_program('man-pages'), kernel_doc, '@OUTPUT@', '@INPUT@'],
                install: true,
                install_dir: get_option('mandir'))
endif
