# SPDX-License-Identifier: MIT
kernel_tools = get_option('kernel_tools')
if kernel_tools == ''
  kernel_tools = run_command('vm/prepare', 'kernel-tools', check: true).stdout().strip()
endif

# System headers: our warnings do not apply to them.
kselftest_dep = declare_dependency(
  compile_args: ['-isystem', kernel_tools / 'tools/testing/selftests'])

# The kernel's lists and trees, for compiling driver code on the host.
kernel_lib_args = ['-isystem', kernel_tools / 'tools/include']
kernel_lib_dep = declare_dependency(
  compile_args: kernel_lib_args,
  link_with: static_library('kernel_lib', kernel_tools / 'tools/lib/rbtree.c',
                            c_args: kernel_lib_args + ['-w', '-fno-strict-aliasing']))

# Where the guest's test programs are installed.
tests_dir = get_option('libexecdir') / 'accelq'

subdir('mock')
subdir('harness')
subdir('mock/tests')
subdir('driver')
subdir('libsched')
subdir('dnndk')
subdir('python')
subdir('tools')
subdir('bench')
