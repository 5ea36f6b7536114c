# SPDX-License-Identifier: MIT
# What rows.jq is written in. A value's input is {samples, contender}.
# $only picks the rows by their keys.

def doors: "uring", "ioctl";
def contenders: doors, "stock", "drm_sched", "drm_sched_2";

# The samples of one name, as the experiment printed them.
def series($experiment; $name): .samples[.contender][$experiment][$name];
def all_of($experiment; $name): series($experiment; $name) | map(.value);
def one($experiment; $name): series($experiment; $name)[0].value;
def by_model($experiment; $name): series($experiment; $name) | from_entries;

def of($contender; f): .contender = $contender | f;
def ours: select(.contender | IN(doors));

def percentile($p): sort[(length * $p / 100 | ceil) - 1];
def geometric_mean: map(log) | add / length | exp;

# Which way is better, and by how many percent a figure may fall behind its floor.
def slack($percent): {slack: $percent};
def lower: {better: "lower"} + slack(5);
def higher: {better: "higher"} + slack(5);
def at_most($target): lower + {$target};
def at_least($target): higher + {$target};

def row($key; $needs; $goal; value):
	select($key | test($only)) | . as $samples
	| {$key, $needs} + $goal
	+ {values: [contenders as $contender
		    | select(all($samples[$contender][$needs[]]; .))
		    | {$samples, $contender} | {key: $contender, value: value}] | from_entries};
