# SPDX-License-Identifier: MIT

# Tests run the mock on the machine that builds it, and its loops are written to be vectorised.
mock_args = meson.is_cross_build() ? [] : cc.get_supported_arguments('-march=native')
mock_dep = declare_dependency(
  dependencies: isa_dep,
  link_with: static_library('mock', 'compute.c', 'hazard.c', 'mock.c', 'transfer.c',
                            c_args: mock_args,
                            dependencies: isa_dep,
                            override_options: ['optimization=3']))
