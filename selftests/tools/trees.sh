# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# shellcheck disable=SC2034 # for the scripts that source this
# Boards, designs and firmware folders for the tests of accelq overlay and of dts/.

# need GROUP: those packages of packages.host.
need() {
	"$TOP/selftests/vm/prepare" packages "$1" >&2 || exit
}

GIC_LIST='interrupt-parent = <&gic>; interrupts = <0 104 4>, <0 105 4>, <0 106 4>, <0 107 4>;'
INTC='interrupt-controller@80020000 {
	compatible = "xlnx,xps-intc-1.00.a"; reg = <0 0x80020000 0 0x1000>;
	interrupt-controller; #interrupt-cells = <2>; #address-cells = <0>;
	interrupt-parent = <&gic>; interrupts = <0 95 4>;
};'

# zocl PROPERTIES
zocl() {
	echo "zyxclmm_drm { compatible = \"xlnx,zocl\"; $1 };"
}

# board NAME NODES DTC-OPTION...: NAME.dtb, a ZynqMP with those nodes on its bus.
board() {
	dtc -q -o "$1.dtb" "${@:3}" <<-EOF
		/dts-v1/;
		/ {
			model = "test"; compatible = "xlnx,zynqmp"; #address-cells = <2>; #size-cells = <2>;
			fpga_full: fpga-region { compatible = "fpga-region"; };
			amba: axi {
				compatible = "simple-bus"; #address-cells = <2>; #size-cells = <2>; ranges;
				gic: interrupt-controller@f9010000 {
					compatible = "arm,gic-400"; reg = <0 0xf9010000 0 0x10000>; phandle = <7>;
					interrupt-controller; #interrupt-cells = <3>; #address-cells = <0>;
				};
				$2
			};
		};
	EOF
}

# app NAME NODES UNIT...: a firmware folder. Its overlay has references of both kinds, and labels
# unless UNLABELLED is set.
app() {
	local options=(-q)

	[[ ${UNLABELLED-} ]] || options+=(-@)
	mkdir "$1"
	dtc "${options[@]}" -o "$1/design.dtbo" <<-EOF
		/dts-v1/;
		/plugin/;
		&fpga_full { firmware-name = "design.bit.bin"; };
		&amba {
			#address-cells = <2>; #size-cells = <2>;
			clock: clock { compatible = "fixed-clock"; #clock-cells = <0>; clock-frequency = <1>; };
			camera { clocks = <&clock>; interrupt-parent = <&gic>; interrupts = <0 110 4>; };
			$2
		};
	EOF
	xclbin_tool make "$1/design.xclbin" "${@:3}"
	seq 3000 >"$1/design.bit.bin"
	printf '{\r\n"shell_type" : "XRT_FLAT",\r\n"num_slots": "1",\r\n}\r\n' >"$1/shell.json"
}

# apply BOARD: the source on standard input, which dtc may not object to, makes applied.dtb.
apply() {
	dtc -o applied.dtbo 2>dtc.err && ! grep -v interrupts_property dtc.err &&
		fdtoverlay -i "$1" -o applied.dtb applied.dtbo
}

# overlay BOARD ARG...: apply what accelq overlay prints.
overlay() {
	rm -f applied.dtb
	accelq overlay "${@:2}" >printed.dts 2>printed.err && apply "$1" <printed.dts
}

# same EXPECTED ACTUAL
same() {
	[[ $1 == "$2" ]] && return
	printf '%s\n' "expected: $1" "  actual: $2" | sed 's/^/# /'
	return 1
}

# cells NODE PROPERTY [TYPE]: in applied.dtb, or nothing.
cells() {
	fdtget -t "${3-u}" applied.dtb "$1" "$2" 2>/dev/null
}

# dpu_is ADDRESS REG [CONTROLLER INTERRUPTS]: applied.dtb has just that for the node at ADDRESS.
dpu_is() {
	local node=/dpu@$1

	same accelq,dpuczdx8g-vitis "$(cells "$node" compatible s)" &&
		same "$2" "$(cells "$node" reg x)" &&
		same "${3:+$(cells "/axi/interrupt-controller@$3" phandle)}" \
			"$(cells "$node" interrupt-parent)" &&
		same "${4-}" "$(cells "$node" interrupts)"
}
