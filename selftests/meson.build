# SPDX-License-Identifier: MIT
subdir('mock')
subdir('netgen')
subdir('unit')
subdir('kselftest')
