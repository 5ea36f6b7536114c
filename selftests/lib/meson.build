# SPDX-License-Identifier: MIT
board_dep = declare_dependency(
  include_directories: top_inc,
  link_with: static_library('board', 'board.c', include_directories: top_inc))
