# SPDX-License-Identifier: MIT
# Reads the table of layers and then a list of files, and reports each include that the table
# forbids. It prints the includes within each acyclic folder as pairs for tsort.

function fail(message) {
	print message >"/dev/stderr"
	failed = 1
}

function covers(name, path) {
	return name ~ /\/$/ ? index(path, name) == 1 : name == path
}

function row_of(path,    name, best) {
	for (name in allowed)
		if (covers(name, path) && length(name) > length(best))
			best = name
	return best
}

function may_include(row, path,    names, i) {
	for (i = split(row " " allowed[row], names); i; i--)
		if (covers(names[i], path))
			return 1
	return 0
}

function normalise(path) {
	path = "/" path
	while (sub(/\/\.\//, "/", path) || sub(/\/[^\/.][^\/]*\/\.\.\//, "/", path))
		continue
	return substr(path, 2)
}

# Returns the project's file that an include names, or "" for another project's header.
function resolve(file, name, quoted,    beside) {
	beside = file
	sub(/[^\/]*$/, "", beside)
	beside = normalise(beside name)
	name = normalise(name)
	if (quoted && beside in files)
		return beside
	if (("libsched/include/" name) in files)
		return "libsched/include/" name
	# A generated header is not among the files, but its folder has a row.
	return name in files || (quoted && row_of(name)) ? name : ""
}

function stem(path) {
	sub(/\.[a-z]+$/, "", path)
	return path
}

function check(file,    row, text, number, parts, header, folder) {
	row = row_of(file)
	while ((getline text <file) > 0) {
		if (!row) {
			fail(file ": the table of layers has no row for this file")
			break
		}
		number++
		if (text !~ /^[ \t]*#[ \t]*include[ \t]*["<]/)
			continue
		split(text, parts, /["<>]/)
		header = resolve(file, parts[2], text ~ /include[ \t]*"/)
		if (header && !may_include(row, header))
			fail(file ":" number ": " row " may not include " header)
		for (folder in acyclic)
			if (covers(folder, file) && covers(folder, header))
				print stem(file), stem(header)
	}
	close(file)
}

NR != FNR { files[$0]; next }
/^[ \t]*(#|$)/ { next }
$1 == "acyclic" { acyclic[$2]; next }
/^[ \t]/ { allowed[last] = allowed[last] $0; next }
sub(/:$/, "", $1) { last = $1; $1 = ""; allowed[last] = $0; next }
{ fail(FILENAME ":" FNR ": a row must begin with a name and a colon") }

END {
	for (file in files)
		check(file)
	exit failed
}
