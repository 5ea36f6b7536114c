# SPDX-License-Identifier: MIT
board_dep = declare_dependency(
  include_directories: top_inc,
  link_with: static_library('board', 'board.c', include_directories: top_inc))
executable('accelq-test-banks', 'test_banks.c', dependencies: board_dep,
           install: true, install_dir: tests_dir)

cases_dep = declare_dependency(
  include_directories: top_inc,
  link_with: static_library('cases', 'cases.c', include_directories: top_inc))

host_deps = [cases_dep, mock_dep, model_dep]
host_dep = declare_dependency(
  dependencies: host_deps,
  link_with: static_library('host', 'host.c', dependencies: host_deps))

stream_dep = declare_dependency(
  dependencies: isa_dep,
  link_with: static_library('stream', 'stream.c', dependencies: isa_dep))
