# SPDX-License-Identifier: MIT
# From the guests' samples to results.json, the printed table and the verdict.
# $models is "real" or "generated".
include "samples";
include "rows";

def experiments: [{} | rows.needs[]] | unique;

def grouped(key; f): group_by(key) | map({key: (.[0] | key), value: f}) | from_entries;

# Lines of contender, experiment, name, number and model.
def samples:
	[inputs | split("\t") | if .[0] == "both" then .[0] = interfaces else . end]
	| grouped(.[0]; grouped(.[1]; grouped(.[2]; map({key: .[4], value: (.[3] | tonumber)}))));

def no_worse($value; $than): if .better == "lower" then $value <= $than else $value >= $than end;
def worse_interface:
	[.values[interfaces]] as $both | if .better == "lower" then $both | max else $both | min end;

def verdicts:
	. as $row
	| if .target then .met = ([interfaces | {key: ., value: (. as $interface | $row
				| no_worse(.values[$interface]; .target))}] | from_entries) else . end;

# Each key holds the figure of the worse interface, and "rows" holds all the rest.
def results:
	[rows | if all(.values[interfaces]; .) then verdicts else error("\(.key) has no samples") end]
	| (map({key, value: worse_interface}) | from_entries)
	+ {hardware: "emulated board", $models, rows: map({key, value: del(.key, .needs)}) | from_entries};

def figure:
	if . == null then ""
	elif fabs >= 1000 then round
	else pow(10; if fabs >= 100 then 1 elif fabs >= 2 then 2 else 4 end) as $scale
		| (. * $scale | round) / $scale
	end
	| tostring;

def pad($width): . + " " * ([$width - length, 1] | max);
def line: [., [35, 9, 16, 16, 8, 8, 11, 1]] | transpose | map(. as [$text, $width] | $text | pad($width))
	| add | sub(" +$"; "");

def table:
	"\nOn the emulated board, with \(.models) models:\n",
	(["", "target", "io_uring", "ioctl", "stock", "layers", "drm_sched", "2 credits"] | line),
	(.rows | to_entries[] | .key as $key | .value
	 | [$key,
	    if .target then {lower: "<= ", higher: ">= "}[.better] + (.target | figure) else "" end,
	    (contenders as $c | (.values[$c] | figure)
	     + {"true": " met", "false": " MISSED", "null": ""}[.met[$c] | tostring])]
	 | line),
	"";

def accept($floors):
	$floors * {(.models): (.rows | map_values(select(.slack) | .values | {uring, ioctl}
						     | map_values(figure | tonumber)))};

# Each of these checks gives null if it passes, a complaint if it fails, and nothing if the row
# does not ask for it.
def check_target($interface):
	select(.target and .gate != false)
	| if .met[$interface] then null else "misses the target of \(.target)" end;

def check_floor($interface; $floor):
	select(.slack)
	| (1 + (if .better == "lower" then .slack else -.slack end) / 100) as $factor
	| if $floor == null then "has no floor yet; ACCEPT=1 records one"
	  elif no_worse(.values[$interface]; $floor * $factor) then null
	  else "is more than \(.slack)% worse than its floor of \($floor)" end;

def judge($floors):
	$floors[.models] as $reached
	| [.rows | to_entries[] | .key as $key | .value | interfaces as $interface
	   | (.values[$interface] | figure) as $figure
	   | check_target($interface), check_floor($interface; $reached[$key][$interface])
	   | if . then "\($key), \($interface): \($figure) \(.)" else null end]
	| (.[] | values), "\(map(nulls) | length) checks passed, \(map(values) | length) failed";

# For gnuplot: a block for each curve, of latency in ms and the share of jobs that took that long.
def latency_curves:
	(.uring.latency.alone_us, (.[contenders].latency.shared_us | values))
	| map(.value) | sort | length as $count
	| (to_entries[] | "\(.value / 1000) \(100 * ($count - .key) / $count)"), "\n";
