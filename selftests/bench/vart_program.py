# SPDX-License-Identifier: MIT
"""Python's time for a job of the model named, with each kind of array."""
import sys
import time

import numpy as np
import vart
import xir

RUNS = 100

graph = xir.Graph.deserialize(sys.argv[1])
children = graph.get_root_subgraph().toposort_child_subgraph()
subgraph = next(c for c in children if c.get_attr("device") == "DPU")
runner = vart.Runner.create_runner(subgraph, "run")

for name, dtype in ("int8", np.int8), ("float", np.float32):
    inputs = [np.ones(t.dims, dtype) for t in runner.get_input_tensors()]
    outputs = [np.ones(t.dims, dtype) for t in runner.get_output_tensors()]
    runner.wait(runner.execute_async(inputs, outputs))
    before = time.monotonic_ns()
    for _ in range(RUNS):
        runner.wait(runner.execute_async(inputs, outputs))
    print(f"{name}_us\t{(time.monotonic_ns() - before) / RUNS / 1e3}\t")
