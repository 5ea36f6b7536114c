# SPDX-License-Identifier: MIT
# udev and systemd read these under both /usr and /usr/local, and never under a multiarch libdir.
install_data('60-accelq.rules', install_dir: 'lib/udev/rules.d')
install_data('accelq.sysusers', rename: 'accelq.conf', install_dir: 'lib/sysusers.d')
