# SPDX-License-Identifier: MIT
xir_pb = custom_target('xir.pb-c',
                       input: 'xir.proto',
                       output: ['xir.pb-c.c', 'xir.pb-c.h'],
                       command: [find_program('protoc-c'), '--proto_path=@CURRENT_SOURCE_DIR@',
                                 '--c_out=@OUTDIR@', '@INPUT@'])
xmodel_sources = [files('dpu.c', 'graph.c', 'message.c', 'op.c', 'read.c'), xir_pb]
