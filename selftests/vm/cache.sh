# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# The download and build cache, which any number of checkouts may use at once.

TOP=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
# shellcheck disable=SC2034 # for the scripts that source this
VM=$TOP/selftests/vm
CACHE=$(realpath -m "${ACCELQ_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/accelq}")

set -euo pipefail
shopt -s inherit_errexit
# The guest's unprivileged users read what is built here.
umask 022
# Debian's build scripts want Debian's Python; depmod is in sbin.
PATH=/usr/bin:$PATH:/usr/sbin:/sbin

say() {
	printf 'accelq: %s\n' "$*" >&2
}

die() {
	say "$@"
	exit 125
}

# words FILE...: the words of list files, without their comments.
words() {
	sed 's/#.*//' "$@" | xargs
}

# digest FILE...: one hash of the files' contents.
digest() {
	cat "$@" | sha256sum | cut -c1-16
}

# logged LOG WHAT COMMAND...: run a slow step quietly, with a sign of life every 20 seconds.
logged() {
	local log=$1 what=$2 start=$SECONDS line state status=0
	shift 2

	# A process substitution keeps errexit in force, which "COMMAND || ..." would not.
	while :; do
		state=0
		read -r -t 20 line || state=$?
		((state > 128)) || break
		say "  $what, $((SECONDS - start)) s: $(tail -n 1 "$log" | cut -c1-70)"
	done < <(
		trap 'echo $?' EXIT
		("$@") >"$log" 2>&1 </dev/null
	)
	status=${line:-1}
	if ((status)); then
		tail -n 40 "$log" >&2
		die "$what failed; the whole log is $log"
	fi
}

# cached NAME WHAT RECIPE [ARG...]: print the folder that RECIPE fills, running it if need be.
#
# The recipe starts in a scratch folder and writes to $OUT. An entry is named after the recipe's
# text and arguments, appears by one rename, and never changes afterwards.
cached() {
	local name=$1 what=$2 key entry
	shift 2

	key=$({ declare -f "$1" && printf '%s\n' "${@//"$TOP"/}"; } | digest -)
	entry=$CACHE/$name-$key
	if [[ ! -d $entry ]]; then
		mkdir -p "$CACHE/work"
		fill_entry "$entry" "$what" "$@" 9>"$CACHE/work/$name-$key.lock"
	fi
	echo "$entry"
}

fill_entry() {
	local entry=$1 what=$2 work=$CACHE/work/${1##*/}
	shift 2

	flock -n 9 || { say "waiting for another process: $what" && flock 9; }
	[[ ! -d $entry ]] || return 0
	say "$what"
	rm -rf "$work"
	mkdir -p "$work/out" "$work/scratch"
	OUT=$work/out logged "$work.log" "$what" env_cd "$work/scratch" "$@"
	mv "$work/out" "$entry"
	rm -rf "$work" "$work.log"
}

env_cd() {
	cd "$1" || return
	# A parent make's job server and variables are not meant for foreign makefiles.
	unset MAKEFLAGS MAKELEVEL MFLAGS CC CFLAGS LDFLAGS
	"${@:2}"
}
