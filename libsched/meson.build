# SPDX-License-Identifier: MIT
protobuf_dep = dependency('libprotobuf-c')

xir_pb = custom_target('xir.pb-c',
                       input: 'xir.proto',
                       output: ['xir.pb-c.c', 'xir.pb-c.h'],
                       command: [find_program('protoc-c'), '--proto_path=@CURRENT_SOURCE_DIR@',
                                 '--c_out=@OUTDIR@', '@INPUT@'])

# All that needs no device: the model reader and the cutter.
model_lib = static_library('model',
                           'arena.c',
                           'cut/cut.c',
                           'cut/emit.c',
                           'cut/liveness.c',
                           'cut/plan.c',
                           'cut/stream.c',
                           'cut/stubs.c',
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
