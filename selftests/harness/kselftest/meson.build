# SPDX-License-Identifier: MIT
# The kernel's own runner. It wants a folder for each collection, where it looks for the settings.
kselftest_dir = kernel_tools / 'tools/testing/selftests'
install_data(kselftest_dir / 'run_kselftest.sh', install_dir: tests_dir, install_mode: 'rwxr-xr-x')
install_subdir(kselftest_dir / 'kselftest', install_dir: tests_dir)
install_data('kselftest-list.txt', install_dir: tests_dir)
install_data('config', 'settings', install_dir: tests_dir / 'accelq')
