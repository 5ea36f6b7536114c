# SPDX-License-Identifier: MIT
# The figures of "make bench". docs/performance.md says what each means.
#
# A row is: its key, the experiments that it needs, its target and floor, and its value. The value
# is worked out for each contender that ran those experiments.
include "samples";
include "python";

# Only a figure that holds on every machine has a floor: a ratio within one boot, or a figure that
# the DPU's time or accelq's own code decides. Time spent in Linux itself has none.
def dpu_floor: floor_slack(2);
def cpu_floor: floor_slack(10);
def memory_floor: floor_slack(20);

def latency_p99: all_of("latency"; "shared_us") | percentile(99);
def call_gap: one("call_gap"; "gap_ns");
def cpu: one("cpu"; "cpu_ns");
def round_trip: one("round_trip"; "overhead_ns");
def best_peer(f): [of("stock", "drm_sched"; f)] | min;

# Throughput over stock's, for each model that stock runs at most $most times a second.
def over_stock($experiment; $name; $most):
	of("stock"; by_model("throughput"; "unarmed")) as $stock
	| [by_model($experiment; $name) | to_entries[] | select($stock[.key] <= $most)
	   | .value / $stock[.key]];

# Throughput with polling over that with interrupts, for each model.
def polled($name):
	of("ioctl"; by_model("throughput"; $name)) as $interrupts
	| by_model("polled"; $name) | to_entries[] | .value / $interrupts[.key];

def added_max($experiment): all_of($experiment; "added_us") | max;
def added_p99($experiment): all_of($experiment; "added_us") | percentile(99);
def throughput_left($experiment): all_of($experiment; "throughput") | min;

# The layers' figure over ours, for each pair whose flood has code for its layers.
def layers_over_ours($name):
	of("layers"; series("pairs"; $name)) as $layers
	| [$layers, (series("pairs"; $name) | map(select(.key | IN($layers[].key))))]
	| transpose | map(.[0].value / .[1].value);

def load_growth($name):
	[("load_10x", "load") as $size | one($size; $name) / one($size; "code_kib")]
	| .[0] / .[1];

def tensors($name): one("tensors"; $name + "_us");

def over_native($experiment; $name): one($experiment; $name + "_us") / one("vart"; "native_us");

def rows:
	(("quantize", "quantize_u8", "dequantize") as $name
	 | row("tensor_\($name)_vs_plain"; ["tensors"]; at_least(3) + cpu_floor;
	       tensors("plain_" + $name) / tensors($name))),
	(("letterbox_nv12", "letterbox_bgr", "crop_nv12") as $name
	 | row("tensor_\($name)_us"; ["tensors"]; lower + cpu_floor; tensors($name))),
	row("tensor_import_us"; ["tensors"]; lower; tensors("import")),
	row("letterbox_vs_opencv"; ["pictures"]; at_least(2) + cpu_floor;
	    by_model("pictures"; "ours_us") as $ours
	    | [by_model("pictures"; "opencv_us") | to_entries[] | .value / $ours[.key]] | min),

	row("urgent_p99_ratio"; ["latency"]; (at_most(1.12) | if_real) + dpu_floor;
	    latency_p99 / (all_of("latency"; "alone_us") | percentile(50))),
	row("urgent_added_max_us"; ["pairs"]; at_most(350);
	    all_of("pairs"; "added_max_us") | max),
	row("urgent_added_max_us_100"; ["pairs_100"]; at_most(200);
	    all_of("pairs_100"; "added_max_us") | max),
	row("urgent_added_max_us_two_users"; ["pairs_users"]; at_most(600);
	    all_of("pairs_users"; "added_max_us") | max),
	row("urgent_start_max_us_hogs"; ["hogs"]; at_most(350);
	    all_of("hogs"; "start_us") | max),
	row("urgent_p99_vs_stock"; ["latency"]; at_least(5) + dpu_floor;
	    ours | of("stock"; latency_p99) / latency_p99),
	row("urgent_flood_rate"; ["latency"]; higher; one("latency"; "flood_rate")),
	row("urgent_p99_vs_layers"; ["pairs"]; higher; ours | layers_over_ours("p99_us") | min),
	row("urgent_added_vs_layers"; ["pairs"]; higher;
	    ours | layers_over_ours("added_max_us") | min),
	row("call_gap_vs_drm_sched"; ["call_gap"]; at_least(5) + cpu_floor;
	    ours | of("drm_sched"; call_gap) / call_gap),
	row("throughput_unarmed"; ["throughput"]; at_least(1);
	    ours | over_stock("throughput"; "unarmed"; infinite) | min),
	row("throughput_armed"; ["throughput"]; at_least(0.94) + dpu_floor;
	    ours | over_stock("throughput"; "armed"; 1000) | geometric_mean),
	row("throughput_armed_worst"; ["throughput"]; higher;
	    ours | over_stock("throughput"; "armed"; 1000) | min),
	row("throughput_armed_1000"; ["throughput", "throughput_1000"]; at_least(0.98);
	    ours | over_stock("throughput_1000"; "armed"; 1000) | geometric_mean),
	row("polled_throughput"; ["throughput", "polled"]; at_least(0.97);
	    ours | [polled("unarmed", "armed")] | min),
	row("polled_cpu_ns"; ["polled_cpu"]; lower; ours | one("polled_cpu"; "cpu_ns")),
	row("cpu_per_job_vs_best_peer"; ["cpu"]; at_least(2) + cpu_floor;
	    ours | best_peer(cpu) / cpu),
	row("round_trip_vs_best_peer"; ["round_trip"]; at_least(1) + cpu_floor;
	    ours | best_peer(round_trip) / round_trip),
	row("dispatch_growth"; ["dispatch"]; at_most(1.5) + cpu_floor;
	    one("dispatch"; "many_ns") / one("dispatch"; "few_ns")),
	row("four_core_scaling"; ["scaling"]; at_least(3.9);
	    one("scaling"; "all_cores") / one("scaling"; "one_core")),
	row("load_ms"; ["load"]; at_most(150) + cpu_floor; one("load"; "ms")),

	row("n2cube_latency_ratio"; ["n2cube"]; at_most(1.01);
	    one("n2cube"; "n2cube_us") / one("n2cube"; "native_us")),

	row("reserved_added_max_us"; ["stream"]; at_most(20); added_max("stream")),
	row("reserved_added_max_us_two_users"; ["stream_users"]; at_most(20);
	    added_max("stream_users")),
	# A time of under 1 us is within the error of this measurement.
	row("reserved_added_vs_best_peer"; ["stream"]; at_least(10);
	    ours | ([of(peers; added_p99("stream"))] | min) / ([added_p99("stream"), 1] | max)),
	row("reserved_throughput"; ["floods"]; at_least(0.983) | if_real; throughput_left("floods")),
	row("reserved_throughput_jitter"; ["floods_jitter"]; at_least(0.97);
	    throughput_left("floods_jitter")),
	row("reserved_added_max_us_jitter"; ["floods_jitter"]; at_most(350);
	    added_max("floods_jitter")),
	row("announced_added_max_us"; ["announced"]; at_most(20); added_max("announced")),
	row("reserved_misses"; ["misses"]; at_most(0); all_of("misses"; "misses") | add),
	row("reserved_admitted"; ["admitted"]; at_least(0.95) | if_real;
	    one("admitted"; "by_budget")),
	row("reserved_admitted_by_run_time"; ["admitted"]; at_least(0.95) + no_gate;
	    one("admitted"; "by_run_time")),
	row("starved_rate"; ["starved"]; at_least(0.04); all_of("starved"; "rate") | min),

	row("reserved_added_max_us_all"; ["floods"]; at_most(20); added_max("floods")),
	(("other", "slow") as $name
	 | row("reserved_added_max_us_\($name)"; ["stream_" + $name]; at_most(20);
	       added_max("stream_" + $name))),
	row("reserved_added_max_us_polled"; ["stream_polled"]; at_most(220) + no_gate;
	    added_max("stream_polled")),
	(("other", "slow", "polled") as $name
	 | row("reserved_throughput_\($name)"; ["stream_" + $name]; at_least(0.97) | if_real;
	       throughput_left("stream_" + $name))),
	(("slow", "polled") as $name
	 | row("reserved_misses_\($name)"; ["misses_" + $name]; at_most(0);
	       one("misses_" + $name; "misses"))),
	row("reserved_throughput_two_users"; ["stream_users"]; higher;
	    throughput_left("stream_users")),
	row("reserved_response_max"; ["misses"]; lower; all_of("misses"; "worst") | max),
	row("reserved_added_p99_us"; ["stream"]; lower; added_p99("stream")),

	row("vart_latency_ratio"; ["vart"]; at_most(1.01); over_native("vart"; "own")),
	row("vart_urgent_added_max_us"; ["vart_pairs"]; at_most(350);
	    all_of("vart_pairs"; "added_max_us") | max),
	(("int8", "float") as $name
	 | row("vart_\($name)_ratio"; ["vart"]; lower + dpu_floor; over_native("vart"; $name)),
	   row("vart_python_\($name)_ratio"; ["vart", "vart_python"]; lower + dpu_floor;
	       over_native("vart_python"; $name))),
	(("create", "create_again") as $name
	 | row("vart_\($name)_ms"; ["vart"]; lower; one("vart"; $name + "_ms"))),

	python_rows,

	row("load_time_growth"; ["load", "load_10x"]; (at_most(1) | if_real) + cpu_floor;
	    load_growth("ms")),
	row("load_memory_growth"; ["load", "load_10x"]; (at_most(1) | if_real) + memory_floor;
	    load_growth("peak_kib")),

	row("job_pipeline_rate"; ["pipeline"]; at_least(0.95);
	    all_of("pipeline"; "rate") | min),
	(("wait", "callback", "fd", "own_ring", "batch_submit", "fence_gap", "cancel", "expiry") as $name
	 | row("job_\($name)_ns"; ["jobs"]; lower; one("jobs"; $name + "_ns"))),
	row("job_graph_ratio"; ["forms"]; lower + dpu_floor; one("forms"; "graph")),
	row("job_layers_ratio"; ["forms"]; lower + dpu_floor; one("forms"; "layers")),
	row("job_load_memory_ms"; ["forms"]; lower + cpu_floor; one("forms"; "load_memory_ms")),

	row("urgent_p99_us"; ["latency"]; lower; latency_p99),
	row("urgent_added_p99_us"; ["latency"]; lower + cpu_floor;
	    added_p99("latency")),
	row("call_gap_ns"; ["call_gap"]; lower; call_gap),
	row("cpu_per_job_ns"; ["cpu"]; lower; cpu),
	row("round_trip_ns"; ["round_trip"]; lower; round_trip),
	row("round_trip_long_ns"; ["round_trip_long"]; lower; one("round_trip_long"; "overhead_ns")),
	row("dispatch_ns"; ["dispatch"]; lower; one("dispatch"; "many_ns")),
	# This has no floor, because the machine's free memory moves by half of it between runs.
	row("model_kib"; ["load"]; lower; one("load"; "kept_kib")),
	row("load_peak_kib"; ["load"]; lower + memory_floor; one("load"; "peak_kib")),
	row("queued_job_kib"; ["job_memory"]; lower + memory_floor; one("job_memory"; "kib")),
	row("load_10x_ms"; ["load_10x"]; lower + cpu_floor; one("load_10x"; "ms")),
	row("model_10x_kib"; ["load_10x"]; lower + memory_floor; one("load_10x"; "kept_kib")),
	row("load_10x_peak_kib"; ["load_10x"]; lower + memory_floor; one("load_10x"; "peak_kib"));
