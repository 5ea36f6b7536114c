# SPDX-License-Identifier: MIT
# shellcheck shell=bash

# generated_models: print a folder of generated networks, with inputs and expected outputs.
generated_models() {
	local dir=$TOP/build/generated netgen=$TOP/build/host/selftests/harness/netgen/accelq-netgen

	flock 8
	if [[ ! $dir -nt $netgen ]]; then
		say "generating networks"
		rm -rf "$dir" "$dir.new"
		"$netgen" "$dir.new" >&2
		mv "$dir.new" "$dir"
	fi
	echo "$dir"
} 8>"$TOP/build/generated.lock"
