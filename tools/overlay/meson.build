# SPDX-License-Identifier: MIT
command_args += '-DHAVE_OVERLAY=0'
