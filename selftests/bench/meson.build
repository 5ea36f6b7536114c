# SPDX-License-Identifier: MIT
executable('accelq-bench',
           'features.c', 'latency.c', 'main.c', 'memory.c', 'ours.c', 'overhead.c', 'peers.c',
           'process.c', 'profile.c', 'sets.c', 'stream.c', 'throughput.c', 'urgent.c', 'vart.c',
           dependencies: [accelq_dep, board_dep, model_dep, netgen_dep, uring_dep, m_dep,
                          dependency('zlib'), cc.find_library('dl')],
           install: true, install_dir: get_option('libexecdir') / 'accelq')
executable('n2cube_bench', 'n2cube.c', dependencies: [accelq_dep, n2cube_dep],
           include_directories: top_inc, install: true, install_dir: tests_dir)

if have_pictures
  executable('pictures_bench', 'pictures.cpp', include_directories: top_inc,
             dependencies: [accelq_image_dep, imgproc_dep],
             install: true, install_dir: get_option('libexecdir') / 'accelq')
endif
