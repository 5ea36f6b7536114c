# SPDX-License-Identifier: MIT
# latency.svg from latency.dat, whose blocks are in the order of report.jq's latency_curves.
set terminal svg size 860,400 font "sans-serif,13" background "white" noenhanced
set output "latency.svg"
set multiplot layout 1,2 title "An urgent model beside a flood, on the emulated board"
set logscale y
set yrange [0.1:130]
set ytics ("100%%" 100, "10%%" 10, "1%%" 1, "0.1%%" 0.1) nomirror
set xtics nomirror
set border 3
set grid linecolor "#d0d0d0"
set xlabel "Latency (ms)"
set ylabel "Jobs that took at least this long"
set style data lines

set style line 1 linecolor "#555555" linewidth 1.5 dashtype 3
set style line 2 linecolor "#0072b2" linewidth 3
set style line 3 linecolor "#56b4e9" linewidth 1.5 dashtype 2
set style line 4 linecolor "#d55e00" linewidth 2
set style line 5 linecolor "#009e73" linewidth 1.5
set style line 6 linecolor "#cc79a7" linewidth 2
array name[6] = ["alone", "accelq, io_uring", "accelq, ioctl", "stock", "drm_sched", \
		 "drm_sched, 2 credits"]

set title "All"
set xrange [0:*]
set key at graph 0.24, graph 0.03 left bottom Left reverse samplen 2
plot for [i = 1:6] "latency.dat" index i - 1 linestyle i title name[i]

set title "Close-up, without stock"
set xrange [*:*]
unset ylabel
unset key
plot for [i in "1 2 3 5 6"] "latency.dat" index int(i) - 1 linestyle int(i)
unset multiplot
