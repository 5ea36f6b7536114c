# SPDX-License-Identifier: MIT
PREPARE := selftests/vm/prepare

.PHONY: host
host:
	@$(PREPARE) packages build host
	@$(PREPARE) kernel-tools >/dev/null
	@test -e build/host/build.ninja || meson setup build/host -Dtests=true -Dwerror=true
	@ninja -C build/host
