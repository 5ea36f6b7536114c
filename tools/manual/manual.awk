# SPDX-License-Identifier: MIT
# Turns the help texts into C (-v to=c), where they also define the options, or one into a man page.
# A line that ends in a colon is a heading, and the indented lines below it are its entries.

function replace(text, from, by,    parts, n, i, out) {
	n = split(text, parts, from)
	out = parts[1]
	for (i = 2; i <= n; i++)
		out = out by parts[i]
	return out
}

function roff(text) {
	return "\\&" replace(text, "-", "\\-")
}

FNR == 1 {
	name = FILENAME
	sub(/.*\//, "", name)
	sub(/\.txt$/, "", name)
}

to == "c" {
	if (FNR == 1)
		printf "%sconst char %s_help[] =", (NR > 1 ? ";\n\n" : ""), name
	printf "\n\t\"%s\\n\"", replace($0, "\"", "\\\"")
	next
}

!summary && FNR > 1 && /^[A-Z]/ {
	summary = tolower(substr($0, 1, 1)) substr($0, 2, length($0) - 2)
	page = name == "accelq" ? name : "accelq-" name
	printf ".TH %s 1 \"\" accelq \"accelq Manual\"\n", toupper(page)
	printf ".SH NAME\n%s \\- %s\n", page, summary
	printf ".SH SYNOPSIS\n.nf\n%s.fi\n.SH DESCRIPTION\n", synopsis
}

!summary {
	if (sub(/^(usage:)? +/, ""))
		synopsis = synopsis roff($0) "\n"
	next
}

/^[a-z][a-z ]*:$/ {
	heading = toupper(substr($0, 1, length($0) - 1))
	print ".SH " heading
	next
}

heading == "EXAMPLE" && sub(/^  /, "") {
	print ".nf\n" roff($0) "\n.fi"
	next
}

sub(/^   +/, "") {
	print roff($0)
	next
}

sub(/^  /, "") {
	match($0, /  +/)
	print ".TP\n\\fB" roff(substr($0, 1, RSTART - 1)) "\\fR\n" roff(substr($0, RSTART + RLENGTH))
	next
}

/^$/ {
	blank = FNR
	next
}

{
	print (blank == FNR - 1 ? ".PP\n" : "") roff($0)
}

END {
	if (to == "c")
		print ";"
	else if (name != "accelq")
		print ".SH SEE ALSO\n.BR accelq (1)"
}
