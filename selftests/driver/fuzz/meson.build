# SPDX-License-Identifier: MIT
executable('ioctl_fuzz', 'ioctl_fuzz.c', 'jobs.c', 'objects.c', 'request.c',
           dependencies: [havoc_dep, stream_dep, uring_dep, dependency('threads')],
           install: true, install_dir: tests_dir)
