# SPDX-License-Identifier: MIT
# What rows.jq is written in. A value's input is {samples, contender}.
# $only picks the rows by their keys, and $models is "real" or "generated".

def interfaces: "uring", "ioctl";
def peers: "stock", "layers", "drm_sched", "drm_sched_2";
def contenders: interfaces, peers;

# The samples of one name, as the experiment printed them.
def series($experiment; $name): .samples[.contender][$experiment][$name];
def all_of($experiment; $name): series($experiment; $name) | map(.value);
def by_model($experiment; $name): series($experiment; $name) | from_entries;

def of($contender; f): .contender = $contender | f;
def ours: select(.contender | IN(interfaces));

def percentile($p): sort[(length * $p / 100 | ceil) - 1];
# The only sample of a name, or the median if the experiment measured it in parts.
def one($experiment; $name): all_of($experiment; $name) | percentile(50);
def geometric_mean: map(log) | add / length | exp;

# Which way is better. A row with nothing more than that is reported and cannot fail.
def lower: {better: "lower"};
def higher: {better: "higher"};
def at_most($target): lower + {$target};
def at_least($target): higher + {$target};

# Shows whether a row meets its target, but lets the run pass if it does not.
def no_gate: {gate: false};

# Drops a target that is stated for particular real models when generated networks stand in.
def if_real: if $models == "real" then . else del(.target) end;

# Holds a row to its figure in floors.json, which it may miss by this many percent.
def floor_slack($percent): {slack: $percent};

def row($key; $needs; $goal; value):
	select($key | test($only)) | . as $samples
	| {$key, $needs} + $goal
	+ {values: [contenders as $contender
		    | select(all($samples[$contender][$needs[]]; .))
		    | {$samples, $contender} | {key: $contender, value: value}] | from_entries};
