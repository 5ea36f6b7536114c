# SPDX-License-Identifier: MIT
executable('accelq-bench',
           'features.c', 'latency.c', 'main.c', 'memory.c', 'ours.c', 'overhead.c', 'peers.c',
           'process.c', 'profile.c', 'throughput.c', 'vart.c',
           dependencies: [accelq_dep, board_dep, model_dep, netgen_dep, uring_dep, m_dep,
                          dependency('zlib'), cc.find_library('dl')],
           install: true, install_dir: get_option('libexecdir') / 'accelq')
