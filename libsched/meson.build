# SPDX-License-Identifier: MIT
m_dep = cc.find_library('m')
elf_dep = dependency('libelf')
protobuf_dep = dependency('libprotobuf-c')
uring_dep = dependency('liburing')
has_uring_cmd = cc.has_member('struct io_uring_sqe', 'cmd_op', dependencies: uring_dep,
                              prefix: '#define _GNU_SOURCE\n#include <liburing.h>')
summary('io_uring', has_uring_cmd, bool_yn: true)

subdir('model/dnndk')
subdir('model/xmodel')

# The parts that need no device are static libraries, so that the host's tests can link them.
model_lib = static_library('model',
                           'base/arena.c',
                           'base/error.c',
                           'defaults.c',
                           'dpu/convert.c',
                           'dpu/cut/cut.c',
                           'dpu/cut/emit.c',
                           'dpu/cut/liveness.c',
                           'dpu/cut/plan.c',
                           'dpu/cut/spans.c',
                           'dpu/cut/stream.c',
                           'dpu/cut/stubs.c',
                           'dpu/dnndk.c',
                           'dpu/fit.c',
                           'dpu/inputs.c',
                           'dpu/request.c',
                           'model/file.c',
                           'model/parts.c',
                           'model/reader.c',
                           dnndk_sources,
                           xmodel_sources,
                           include_directories: top_inc,
                           dependencies: [elf_dep, isa_dep, protobuf_dep],
                           gnu_symbol_visibility: 'hidden',
                           pic: true)
model_dep = declare_dependency(link_with: model_lib,
                               sources: xir_pb[1],
                               include_directories: top_inc,
                               dependencies: [elf_dep, isa_dep, protobuf_dep])

# The built-in CPU operators are linked whole, as accelq_op_attr() is public. Their loops are
# written for the compiler to vectorise, and fused multiplications would round unlike AMD's source.
ops_lib = static_library('ops',
                         'convert/fixed.c',
                         'convert/lookup.c',
                         'graph/ops/binary.c',
                         'graph/ops/conv.c',
                         'graph/ops/gather.c',
                         'graph/ops/layout.c',
                         'graph/ops/math.c',
                         'graph/ops/matmul.c',
                         'graph/ops/ops.c',
                         'graph/ops/pad.c',
                         'graph/ops/pool.c',
                         'graph/ops/priorbox.c',
                         'graph/ops/quantize.c',
                         'graph/ops/reduce.c',
                         'graph/ops/resize.c',
                         'graph/ops/sink.c',
                         'graph/ops/transpose.c',
                         'graph/ops/view.c',
                         'graph/ops/window.c',
                         c_args: ['-Wno-unused-parameter', '-ffp-contract=off',
                                  '-fno-trapping-math', '-ftree-vectorize'],
                         include_directories: top_inc,
                         dependencies: m_dep,
                         gnu_symbol_visibility: 'hidden',
                         pic: true)
ops_dep = declare_dependency(link_whole: ops_lib, include_directories: top_inc, dependencies: m_dep)

convert_sources = files('base/addon.c', 'convert/convert.c', 'convert/quantizer.c')

version_map = meson.current_source_dir() / 'libaccelq.map'
accelq_lib = shared_library('accelq',
                            'command.c',
                            'core/buffer.c',
                            'core/device.c',
                            'core/fork.c',
                            'core/program.c',
                            'core/queue.c',
                            has_uring_cmd ? 'core/ring.c' : 'core/ring_none.c',
                            'core/run.c',
                            'core/submit.c',
                            'core/tensor.c',
                            'core/view.c',
                            'description.c',
                            'dpu/program.c',
                            'graph/describe.c',
                            'graph/places.c',
                            'graph/plan.c',
                            'graph/run.c',
                            'job.c',
                            'reserve.c',
                            'model.c',
                            'model/dnndk/find.c',
                            'notify/events.c',
                            'notify/pool.c',
                            'notify/worker.c',
                            convert_sources,
                            dependencies: [model_dep, ops_dep, uring_dep, dependency('threads'), m_dep],
                            gnu_symbol_visibility: 'hidden',
                            link_args: ['-Wl,--version-script=' + version_map,
                                        '-Wl,--no-undefined-version', '-Wl,-Bsymbolic-functions'],
                            link_depends: 'libaccelq.map',
                            version: meson.project_version(),
                            install: true)
accelq_dep = declare_dependency(link_with: accelq_lib, include_directories: 'include')

install_headers('include/accelq.h', 'include/accelq_convert.h', 'include/accelq_kernel.h',
                'include/accelq_subgraph.h')
install_headers('../uapi/accelq.h', subdir: 'linux')
import('pkgconfig').generate(accelq_lib, name: 'libaccelq', filebase: 'libaccelq',
                             description: 'Shared, preemptible inference on an edge accelerator')

subdir('convert')

# The kernel's own tool makes the man pages from the headers. Debian has it in linux-kbuild-*.
kernel_doc = find_program(get_option('kernel_doc'), required: false)
if kernel_doc.found()
  custom_target('man3',
                input: ['include/accelq.h', 'include/accelq_convert.h', 'include/accelq_image.h',
                        'include/accelq_kernel.h', 'include/accelq_subgraph.h',
                        'include/accelq_xrt.h'],
                output: 'man3',
                command: [find_program('man-pages'), kernel_doc, '@OUTPUT@', '@INPUT@'],
                install: true,
                install_dir: get_option('mandir'))
endif
