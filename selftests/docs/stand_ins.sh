# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# The files that the samples name, and that a reader would have. Each function fills the current
# folder.

# generate NAME OPTION...: a small network. Its input has three channels, unless --seed is given.
generate() {
	accelq-netgen --seed 2 --us 100 --channels 4 "${@:2}" ../generated "$1" >/dev/null
	cp "../generated/models/$1.xmodel" .
}

has_real_models() {
	[[ -e ${ACCELQ_MODELS-}/models/yolox_nano.B4096.isa1.xmodel ]]
}

# real MODEL NAME...: if there are real models, that one replaces those stand-ins.
real() {
	local name

	has_real_models || return 0
	for name in "${@:2}"; do
		rm -f "$name.xmodel"
		cp "$ACCELQ_MODELS/models/$1.B4096.isa1.xmodel" "$name.xmodel"
	done
}

# Large models are slow to load in the guest, so only three are ever real there.
models() {
	local name

	for name in controller detector face resnet yolox custom; do
		generate $name
	done
	# These two run without a pause, and longer jobs cost the host less.
	generate logger --us 1000
	generate runaway --us 1000
	generate mnist --seed 4
	generate lidar --subgraphs 2
	real mnist_tf2_pynq mnist
	real yolox_nano yolox
	real mnist_custom_op_vai30 custom
	cp "$TOP/tools/examples/robot.ini" .
}

# kernel NAME FINGERPRINT: a kernel for DNNDK, in dpu_NAME.elf.
kernel() {
	generate "$1" --fingerprint "$2" --old-layout --elf
	cp "../generated/models/$1.elf" "dpu_$1.elf"
}

# The Kria application kv260-smartcam, in a folder of that name.
smartcam() {
	app kv260-smartcam "$(zocl 'interrupt-parent = <&gic>; interrupts = <0 89 4>, <0 90 4>;')" \
		DPUCZDX8G:DPUCZDX8G_1,0xa0010000,1 pp_pipeline_accel:pp_pipeline_accel_1,0xa0020000,0
}

inputs() {
	mkdir digits
	seq "$(stat -c %s ../generated/expected/resnet.sg0.out0.bin)" >words.txt
	python3 - <<-'EOF'
		import numpy, PIL.Image
		for name in "digits/0.png", "cat.jpg", "face.jpg":
		    PIL.Image.linear_gradient("L").save(name)
		numpy.save("pillars", numpy.fromfile("../generated/inputs/lidar.sg1.in0.bin", numpy.int8))
	EOF
}

# Each of the reader's programs runs the detector once.
programs() {
	local name

	"$VM/cc" "${C_FLAGS[@]}" "$HERE/contexts/program.c" -o robot
	for name in detector face_detection lidar segmenter; do
		ln robot $name
	done
	for name in app detector existing_app obstacles; do
		echo 'import os; os.execl("robot", "robot")' >$name.py
	done
}

guest_stand_ins() {
	models
	# "accelq check" has more to test if a model is long enough to be cut.
	generate model --us 600
	cp model.xmodel yolox_nano.xmodel
	kernel densebox 0x01000000f6014407
	smartcam
	inputs
	programs
}

host_stand_ins() {
	models
	real mnist_tf2_pynq controller
	real yolox_nano detector face logger runaway
	real pointpillars_custom_op lidar
	kernel net_0 0x01000000f6014405
	smartcam
	cp kv260-smartcam/design.xclbin dpu.xclbin
	cp kv260-smartcam/design.xclbin kv260-smartcam.xclbin
	cp kv260-smartcam/design.dtbo kv260-smartcam.dtbo

	mkdir -p app packaging selftests/vm
	cp -r "$TOP/packaging/meta-accelq" packaging
	cp "$TOP/tools/examples/minimal.c" .
	cp minimal.c hello.c
	printf '#include <dnndk/n2cube.h>\nint main() { return dpuOpen(); }\n' >main.cc
	printf '#include <vart/runner.hpp>\nint main() { vart::Runner::create_runner(0, "run"); }\n' \
		>app/main.cpp
	ln -s "$VM/cc" selftests/vm
	install "$HERE/contexts/run" selftests/vm
}
