# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# For tests that run commands in a guest, and judge what they printed with the host's tools.
TOP=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
PATH=$TOP/build/host/selftests/harness/netgen:$TOP/build/host/selftests/tools:$PATH
PATH=$TOP/build/host/tools:$PATH
# shellcheck source=selftests/harness/tap.sh
. "$TOP/selftests/harness/tap.sh"
trap 'rm -rf "$PWD"' EXIT

# generate NAME OPTION...
generate() {
	accelq-netgen --channels 4 "${@:2}" . "$1" >/dev/null
}

# keep NAME COMMAND...: leave its output in NAME.out and NAME.err, and its status in NAME.status.
keep() {
	"${@:2}" >"$1.out" 2>"$1.err"
	echo $? >"$1.status"
}

# replay NAME: act as that command did.
replay() {
	cat "$1.out"
	cat "$1.err" >&2
	return "$(<"$1.status")"
}

# edge NAME: NAME.ini ends with a reserved section. This writes NAME-fits.ini with the largest budget
# for that section that accelq plan admits, and NAME-over.ini with one microsecond more.
edge() {
	local fits=0 over=$((1 << 17)) budget

	while ((budget = (fits + over) / 2, budget > fits)); do
		{ cat "$1.ini" && echo "budget-us = $budget"; } >"$1-fits.ini"
		if grep -q '^The streams fit' <(accelq plan --config "$1-fits.ini" 2>/dev/null); then
			fits=$budget
		else
			over=$budget
		fi
	done
	{ cat "$1.ini" && echo "budget-us = $fits"; } >"$1-fits.ini"
	{ cat "$1.ini" && echo "budget-us = $over"; } >"$1-over.ini"
}

# admitted NAME: that run of accelq perf got its reservations, whether or not its frames were late.
admitted() {
	grep -q '^  reserved ' "$1.out" || ! sed 's/^/# /' "$1.err"
}

# in_guest FUNCTION RUN-OPTION...: run it in this folder, with every function defined so far.
in_guest() {
	chmod 777 .
	{ declare -f && echo "$1"; } >guest.sh
	"$TOP/selftests/vm/run" --share . "${@:2}" -- bash guest.sh
}

# holds NAME FILTER [STATUS]: the command printed JSON of which the filter is true.
holds() {
	[[ $(<"$1.status") == "${3-0}" && -s $1.out ]] && jq -e "$2" "$1.out" >/dev/null && return
	cat "$1.out" "$1.err" | sed 's/^/# /' | head -n 150
	return 1
}

# shows NAME PATTERN: it succeeded, and printed a line that matches and no control character.
shows() {
	[[ $(<"$1.status") == 0 ]] && grep -Eq -- "$2" "$1.out" &&
		! LC_ALL=C grep -q '[[:cntrl:]]' "$1.out" && return
	cat -v "$1.out" "$1.err" | sed 's/^/# /' | head -n 50
	return 1
}
