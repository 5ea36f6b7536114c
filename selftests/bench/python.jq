# SPDX-License-Identifier: MIT
# The rows of the Python package, from python_program.py.
include "samples";

def frame_us($name): one("python_frames"; $name + "_us");
def overhead_us($name): one("python_overhead"; $name + "_us");

def python_rows:
	row("python_frame_vs_vart"; ["python_frames"]; at_least(3) | if_real;
	    frame_us("vart_frame") / frame_us("frame")),
	row("python_frame_vs_vart_planes"; ["python_frames"]; at_least(3) + no_gate;
	    frame_us("vart_planes") / frame_us("frame")),
	(("frame", "letterbox", "decode") as $name
	 | row("python_\($name)_us"; ["python_frames"]; lower; frame_us($name))),
	row("python_overhead_vs_vart"; ["python_overhead"]; at_least(2) | if_real;
	    overhead_us("vart") / overhead_us("run")),
	(("run", "graph", "job") as $name
	 | row("python_\($name)_us"; ["python_overhead"]; lower; overhead_us($name)));
