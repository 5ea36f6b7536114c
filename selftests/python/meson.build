# SPDX-License-Identifier: MIT
# They need selftests/vm/run --vart, which brings Python and the package.
python_tests = tests_dir / 'python'
shared_module('board', '../harness/lib/board.c', include_directories: top_inc,
              install: true, install_dir: python_tests)
install_data('__main__.py', 'arrays_test.py', 'examples_test.py', 'jobs_test.py',
             'operators_test.py', 'pictures_test.py', 'processes_test.py', 'rig.py', 'tasks_test.py',
             '../bench/python_program.py',
             '../../python/examples/two_models.py', '../../python/examples/yolox.py',
             install_dir: python_tests)
