# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# The part of monitor_test that is about deadlines: reservations in perf, top, trace and fdinfo.
# shellcheck disable=SC2016 # the quoted $ are jq's

generate pair --us 1500 --subgraphs 2 --seed 3
cp models/camera.xmodel $'models/a"b\\\e.xmodel'

cat >config/reserved.ini <<'EOF'
duration = 0.2
cores = 1
fifo = 1

[camera]
model = ../models/camera.xmodel
period-us = 10000
deadline-us = 4000

[pair]
model = ../models/pair.xmodel
chain = all
period-us = 30000
jitter-us = 2000

[runaway]
model = ../models/lidar.xmodel
priority = 255
threads = 2
fifo = 0
EOF

printf '%s\n' 'num-cores = 2' 'cores = 1' 'duration = 0.001' 'model = ../models/lidar.xmodel' \
	'[a]' 'period-us = 9000' 'deadline-us = 8000' 'budget-us = 3500' \
	'[b]' 'model = ../models/camera.xmodel' 'period-us = 20000' 'deadline-us = 9000' >config/edge.ini
edge config/edge

# In the phase in which they begin, the camera is always ahead of the lidar.
phases() {
	accelq perf --json --duration 0.5 --cores 1 --subgraph 0 "$@" models/camera.xmodel --rate 100 \
		--deadline-ms 1 --fifo 2 models/lidar.xmodel --rate 50 --fifo 1
}

# A budget that is too small, beside a runaway, and a process that the runaway keeps waiting.
overrunning() {
	local pid

	accelq perf --duration 100 --cores 1 --subgraph 0 models/a\"*.xmodel --name greedy --fifo 1 \
		--period-us 10000 --deadline-us 3000 --budget-us 100 --max-call-us 50 \
		models/lidar.xmodel --name runaway --priority 255 --threads 2 \
		models/lidar.xmodel --name behind --priority 0 --threads 4 >/dev/null 2>&1 &
	until accelq top --prometheus | grep -Eq '^accelq_model_misses_total.* ([3-9]|[0-9]{2,})$'; do
		kill -0 $! || return
		sleep 0.02
	done
	keep late-top accelq top --json --count 1 --interval 0.05
	keep late-text accelq top --count 1 --interval 0.01
	keep prometheus accelq top --prometheus
	keep prometheus-nobody as_nobody accelq top --prometheus
	pid=$(grep -lx greedy /proc/[0-9]*/comm)
	cat "${pid%comm}"fdinfo/* >fdinfo
	keep short-trace accelq trace --json --duration 0.02 --output short.pftrace
	keep late-trace accelq trace --json --duration 0.6 --output late.pftrace --svg late.svg
	keep late-words accelq trace --duration 0.6 --output words.pftrace
	kill $!
	wait
}

reservations_guest() {
	keep reserved accelq trace --json --output reserved.pftrace --svg reserved.svg -- \
		accelq perf --config config/reserved.ini --json
	keep edge-fits accelq perf --config config/edge-fits.ini
	keep edge-over accelq perf --config config/edge-over.ini
	keep drifting phases
	keep in-phase phases --drift 0
	overrunning
}

# Every line is a comment or a sample, each family is declared once, and no series comes twice.
is_prometheus() {
	local label='[a-z]+="([^"\\]|\\["\\])*"'

	! grep -Ev "^(# (HELP|TYPE) [a-z_]+ .+|accelq_[a-z_]+\\{$label(,$label)*\\} [0-9.]+)\$" "$1" &&
		! sed -E 's/\} [0-9.]+$//' "$1" | sort | uniq -d | grep .
}

reservations_checks() {
	local perf greedy='.processes[] | select(.name == "greedy")'

	perf=$(jq .models reserved.err)
	check "perf: reservations hold beside a runaway" holds reserved "$perf"' | .[2].jobs > 20 and
		(.[0] | .jobs == 20 and .missed == 0 and .overruns == 0 and .reservation.deadline_us == 4000)'
	check "perf: a chain runs each subgraph, within one deadline" holds reserved "$perf"'[1] as $pair |
		$pair.missed == 0 and $pair.reservation.deadline_us <= 30000 and $pair.jobs == 7 and
		(.processes[] | select(.name == "pair") | .models | map(.jobs) | add) > 2 * $pair.jobs'
	check "plan: the driver admits the largest budget that plan does" admitted edge-fits
	check "plan: and refuses one microsecond more" refused '^accelq: b: .*cannot reserve' replay edge-over
	check "perf: frames that stay in phase miss nothing" holds in-phase '.models[0].missed == 0'
	check "perf: drifting ones find the bad phase, and it fails" holds drifting \
		'.models[0].missed > 0 and .models[1].drift_percent == 2' 1

	check "top: misses and overruns, by model" holds late-top ".cores[0].misses >= ($greedy | .misses) and
		($greedy"' | .misses > 2 and (.models[0] | .name == "a\"b\\?" and .misses > 2 and
		.overruns >= .misses and .reservation ==
		{core: 0, period_us: 10000, deadline_us: 3000, budget_us: 100}))'
	check "top: the age of the oldest job" holds late-top \
		'.processes[] | select(.name == "behind") | .oldest_us > 5000'
	check "top: a line for each model" shows late-text ' a"b\\\? .* 10.00 ms +3.00 ms +100 us +[1-9]'
	check "top: Prometheus text" is_prometheus prometheus.out
	check "top: with a model's misses" shows prometheus \
		'^accelq_model_misses_total\{.*command="greedy".*model="a\\"b\\\\\?"\} [1-9]'
	check "top: and no other user's models" \
		test "$(grep -c 'model\|core_misses_total{' prometheus-nobody.out)" = 2
	check "fdinfo: misses by model" grep -Eq \
		'^accelq-program-[0-9]+:.* misses=[1-9].* budget_us=100 name=a"b\\\?$' fdinfo

	check "trace: explains a late frame" holds late-trace "$greedy"' | .models[0].misses > 0 and
		(.slowest | .missed and .overran and (.latency_us - 3000 - .late_us | fabs) < 1 and
		.meanwhile[0].name == "runaway")'
	check "trace: in words" shows late-words '^  late: by .*budget of 100 us'
	check "trace: a process that was waiting already" holds short-trace \
		'.processes[] | select(.name == "behind") | .slowest.before_trace_us > 5000'
	check "trace: the picture shows the late frame" draws late.svg ' late'
	check "trace: and so does Perfetto" names_in late.pftrace 'late job' late_ns
	check "trace: holds and spans" names_in reserved.pftrace 'held for camera' calls reserved
	check "trace: which nest too" well_nested reserved.pftrace
}
