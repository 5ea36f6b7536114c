# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154 # run sets $work, $clone and $sudo
# The Python package on this machine, where it has no device. selftests/python has its own tests.

# use_package PYTHON...
use_package() {
	local netgen=$BUILD/host/selftests/harness/netgen/accelq-netgen

	[[ -x $netgen ]] || make -s -C "$TOP" host
	"$netgen" --us 1 --outputs 3 "$work/net" three
	"$@" - "$work/net/models/three.xmodel" <<-'EOF'
		import accelq, accelq._ffi, importlib.resources, sys
		assert len(accelq.describe(sys.argv[1]).outputs) == 3
		assert accelq._ffi.lib.accelq_tensor_set_image
		assert importlib.resources.files(accelq).joinpath("py.typed").is_file()
	EOF
	fails '/nowhere does not exist' "$@" -c 'import accelq; accelq.Device("/nowhere")'
}

# The build runs in a network namespace of its own, which has no connection.
pip_install() {
	python3 -m venv --system-site-packages --without-pip "$work/venv"
	"${sudo[@]}" unshare --net --setuid "$EUID" env HOME="$work" "$work/venv/bin/python" -m pip \
		--isolated install --no-cache-dir "git+file://$clone"
	use_package "$work/venv/bin/python"
}

test_pip() {
	step "pip installs the Python package with no network" pip_install
}
