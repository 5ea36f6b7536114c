# SPDX-License-Identifier: MIT
# From the guests' samples to results.json, the printed table and the verdict.
# $models is "real" or "generated".
include "samples";
include "rows";

def experiments: [{} | rows.needs[]] | unique;

def grouped(key; f): group_by(key) | map({key: (.[0] | key), value: f}) | from_entries;

# Lines of contender, experiment, name, number and model.
def samples:
	[inputs | split("\t")]
	| grouped(.[0]; grouped(.[1]; grouped(.[2]; map({key: .[4], value: (.[3] | tonumber)}))));

def no_worse($value; $than): if .better == "lower" then $value <= $than else $value >= $than end;
def worse_door: [.values[doors]] as $both | if .better == "lower" then $both | max else $both | min end;

def verdicts:
	. as $row
	| if .target then .met = ([doors | {key: ., value: (. as $door | $row
				| no_worse(.values[$door]; .target))}] | from_entries) else . end;

# Each key holds the figure of the worse door, and "rows" holds all the rest.
def results:
	[rows | if all(.values[doors]; .) then verdicts else error("\(.key) has no samples") end]
	| (map({key, value: worse_door}) | from_entries)
	+ {hardware: "emulated board", $models, rows: map({key, value: del(.key, .needs)}) | from_entries};

def figure:
	if . == null then ""
	elif fabs >= 1000 then round
	else pow(10; if fabs >= 100 then 1 elif fabs >= 2 then 2 else 4 end) as $scale
		| (. * $scale | round) / $scale
	end
	| tostring;

def pad($width): . + " " * ([$width - length, 1] | max);
def line: [., [31, 9, 16, 16, 8, 11, 1]] | transpose | map(. as [$text, $width] | $text | pad($width))
	| add | sub(" +$"; "");

def table:
	"\nOn the emulated board, with \(.models) models:\n",
	(["", "target", "io_uring", "ioctl", "stock", "drm_sched", "2 credits"] | line),
	(.rows | to_entries[] | .key as $key | .value
	 | [$key,
	    if .target then {lower: "<= ", higher: ">= "}[.better] + (.target | figure) else "" end,
	    (contenders as $c | (.values[$c] | figure)
	     + {"true": " met", "false": " MISSED", "null": ""}[.met[$c] | tostring])]
	 | line),
	"";

def accept($floors):
	$floors * {(.models): (.rows | map_values(.values | {uring, ioctl}
						     | map_values(figure | tonumber)))};

# A figure is behind if it is worse than its floor by more than the slack, or has lost its target.
def behind($value; $floor):
	(1 + (if .better == "lower" then .slack else -.slack end) / 100) as $factor
	| (no_worse($value; $floor * $factor) | not)
	or (.target and no_worse($floor; .target) and (no_worse($value; .target) | not));

def judge($floors):
	$floors[.models] as $reached
	| [.rows | to_entries[] | .key as $key | .value | doors as $door
	   | .values[$door] as $value | $reached[$key][$door] as $floor
	   | if $floor == null then "\($key), \($door): no floor yet; ACCEPT=1 records one"
	     elif behind($value; $floor) then
		"\($key), \($door): \($value | figure) has fallen behind \($floor | figure)"
	     else null end]
	| (.[] | values), "\(map(nulls) | length) figures held, \(map(values) | length) behind";

# For gnuplot: a block for each curve, of latency in ms and the share of jobs that took that long.
def latency_curves:
	(.uring.latency.alone_us, .[contenders].latency.shared_us)
	| map(.value) | sort | length as $count
	| (to_entries[] | "\(.value / 1000) \(100 * ($count - .key) / $count)"), "\n";
