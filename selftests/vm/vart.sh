# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# A guest with AMD's VART and Python, the adapter for VART, and our Python package.

# build_vart_sysroot KEY PACKAGE...: also does the part of the packages' scripts that programs need.
build_vart_sysroot() {
	build_sysroot "${@:2}"
	# The guest would take a minute to compile NumPy, at every boot. Byte code is portable.
	python3 -m compileall -qq -x '/(tests?|distutils|f2py|lib2to3|pydoc_data)/' -s "$OUT" -p / \
		"$OUT"/usr/lib/python3* || true
}

# vart_sysroot PACKAGES: the guest's root with VART, and with those packages too.
vart_sysroot() {
	local packages

	mapfile -t packages < <({ words "$VM/packages.guest" "$TOP/selftests/vart/packages.guest" &&
		echo "$1"; } | xargs -n 1 | LC_ALL=C sort -u)
	cached vart-sysroot "fetching VART and Python for the guest" build_vart_sysroot \
		"$(declare -f build_sysroot | digest -)" "${packages[@]}"
}

# guest_cxx SYSROOT G++-ARG...
guest_cxx() {
	"$MULTIARCH-g++" --sysroot="$1" -Wl,-rpath-link="$1/usr/lib/$MULTIARCH" "${@:2}"
}

# build_vart_bindings VERSIONS: the modules xir and vart. Upstream's part of each source package
# is all that they need.
build_vart_bindings() {
	local sysroot to=$OUT/usr/lib/python3/dist-packages name flags

	sysroot=$(vart_sysroot "")
	for name in xir vart; do
		private_apt bookworm source apt-get source --tar-only --download-only $name
		mkdir $name
		tar -xf ${name}_*.orig.tar.* -C $name
	done
	mkdir -p "$to"
	flags=("$sysroot" -std=c++17 -O0 -w -shared -s -fPIC -fvisibility=hidden
		-I"$(echo "$sysroot"/usr/include/python3.*)")
	guest_cxx "${flags[@]}" -Ixir/src xir/src/python/wrapper/*.cpp -o "$to/xir.so" \
		-lxir -lunilog -lglog
	# The benchmarks time this one against our package, so it is optimised as AMD's is.
	guest_cxx "${flags[@]}" -O2 vart/runner/python/runner_py_module.cpp -o "$to/vart.so" \
		-lvart-runner -lvart-util -lxir -lglog
	cp vart/runner/python/runner.py "$to"
}

# vart_bindings SYSROOT
vart_bindings() {
	cached vart-bindings "building VART's Python bindings" build_vart_bindings \
		"$(cd "$1/usr/lib" && echo python3.* "$MULTIARCH"/lib{xir,vart-runner}.so.*.*)"
}

# build_adapter SYSROOT: makes $BUILD/vart/root, with only the adapter and the Python package.
build_adapter() {
	local dir=$BUILD/vart folder=usr/lib/$MULTIARCH/accelq
	local options=(-Dauto_features=disabled -Dvart=enabled -Dimage=enabled -Dpython=enabled
		-Dn2cube=false -Dwerror=true)

	fresh_dir "$dir" "$1 ${options[*]}"
	! is_current "$dir" || return 0
	if [[ ! -e $dir/build.ninja ]]; then
		sed "s|@SYSROOT@|$1|" "$VM/cross.ini" >"$dir/cross.ini"
		meson setup "$dir" "$TOP" --cross-file "$dir/cross.ini" --prefix /usr \
			--libdir "lib/$MULTIARCH" "${options[@]}"
	fi
	ninja -C "$dir"
	rm -rf "$dir/root" "$dir/all"
	meson install -C "$dir" --no-rebuild --quiet --destdir "$dir/all"
	mkdir -p "$dir/root/$folder"
	mv "$dir/all/$folder/vart" "$dir/root/$folder"
	mv "$dir/all/usr/lib/python3" "$dir/root/usr/lib"
	python3 -m compileall -q -s "$dir/root" -p / "$dir/root/usr/lib/python3"
	mark_current "$dir"
}

# add_vart ROOT: put all that in a run's root, with VART's bindings. The caller holds lock_build.
add_vart() {
	local sysroot bindings

	sysroot=$(vart_sysroot "")
	bindings=$(vart_bindings "$sysroot")
	build "the adapter" build_adapter "$sysroot"
	cp -r "$bindings/usr" "$1"
	cp -al "$BUILD/vart/root/usr" "$1"
}

# package_list LIST: the names in a list that commas or spaces divide.
package_list() {
	local name names

	read -rd '' -a names <<<"${1//,/ }" || true
	for name in "${names[@]}"; do
		[[ $name =~ ^[a-z0-9][a-z0-9+.-]+$ ]] || die "--packages: '$name' is no package's name"
	done
	echo "${names[@]}"
}
