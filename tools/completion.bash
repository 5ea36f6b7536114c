# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Completion for accelq, from its own --help. Whatever is not listed completes as a file name.
_accelq() {
	local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} words=

	# Bash splits --fit=letterbox into three words.
	[[ $word != = ]] || word=
	[[ $before != = ]] || before=${COMP_WORDS[COMP_CWORD - 2]}

	if ((COMP_CWORD == 1)) || [[ $COMP_CWORD == 2 && ${COMP_WORDS[1]} == help ]]; then
		words=$("$1" --help | sed -n 's/^  \([a-z][a-z]*\)  .*/\1/p')
		((COMP_CWORD > 1)) || words+=' --help --version'
	elif [[ $before == -- ]]; then
		mapfile -t COMPREPLY < <(compgen -c -- "$word")
		return
	elif [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *' -- '* ]]; then
		# The rest is another command's.
		words=
	elif [[ $word == -* ]]; then
		words=$("$1" "${COMP_WORDS[1]}" --help 2>/dev/null |
			sed -En 's/^  (-.,|   ) (--[a-z-]+).*/\2/p')
	else
		case $before in
		--app)
			# Not through compgen -W, which would expand what is in a folder's name.
			mapfile -t COMPREPLY < <(cd /lib/firmware/xilinx 2>/dev/null && compgen -d -- "$word")
			return
			;;
		switch) words='on off' ;;
		--chain) words='all' ;;
		--door) words='io_uring ioctl' ;;
		--order) words='rgb bgr' ;;
		--fit) words='stretch letterbox top-left' ;;
		esac
	fi
	mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

complete -o default -F _accelq accelq
