# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# What can be checked of a block of shell commands without running it.

# The samples leave $(pkg-config ...) unquoted on purpose, and read files that only a board has.
passes_shellcheck() {
	shellcheck --shell=bash --exclude=SC2046,SC1091 --format=gcc "$1"
}

# simple_commands FILE: print the words of each command on a line, without sudo. A word that is
# not plain text becomes "_".
simple_commands() {
	shfmt --to-json <"$1" | jq -r '.. | objects | select(.Type == "CallExpr") |
		[.Args[]?.Parts[0].Value // "_"] | join(" ") | ltrimstr("sudo ")'
}

# has_options HELP WORD...: that help text lists each option that comes before a "--".
has_options() {
	local word

	for word in "${@:2}"; do
		[[ $word != -- ]] || break
		[[ $word != -* ]] || grep -Eq -- "^ +(-., )?${word%%=*}([ ,=]|$)" <<<"$1" ||
			fail "there is no option $word"
	done
}

# has_targets WORD...: the arguments of make name only our targets, unless they have a -C.
has_targets() {
	local word

	[[ " $* " != *' -C '* ]] || return 0
	for word; do
		[[ $word == *=* ]] || grep -Eq "^\.PHONY:.* $word( |$)" "$TOP/Makefile" ||
			fail "the Makefile has no target $word"
	done
}

# names_exist FILE: the subcommands, options, targets and programs of ours that it names all exist.
names_exist() {
	local commands words help

	commands=$(simple_commands "$1")
	while read -ra words; do
		case ${words[0]-} in
		accelq)
			help=$(accelq "${words[1]}" --help)
			has_options "$help" "${words[@]:2}"
			;;
		selftests/vm/run) has_options "$("$VM/run" --help)" "${words[@]:1}" ;;
		make) has_targets "${words[@]:1}" ;;
		selftests/* | build/*) [[ -x $TOP/${words[0]} ]] || fail "there is no ${words[0]}" ;;
		esac
	done <<<"$commands"
}
