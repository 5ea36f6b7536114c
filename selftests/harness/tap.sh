# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# For tests of the commands, in a scratch folder of the guest.
cd "$(mktemp -d)" || exit
tests=0 failures=0

# check NAME COMMAND...
check() {
	tests=$((tests + 1))
	if "${@:2}"; then
		echo "ok $tests $1"
	else
		echo "not ok $tests $1"
		failures=$((failures + 1))
	fi
}

# refused PATTERN COMMAND...: it fails, and prints nothing but one line of error that matches.
refused() {
	"${@:2}" >stdout 2>stderr && return 1
	sed 's/^/# /' stderr
	[[ ! -s stdout && $(wc -l <stderr) == 1 ]] && grep -Eq -- "$1" stderr
}

finish() {
	echo "1..$tests"
	((!failures))
}
