# SPDX-License-Identifier: MIT
"""Programs that know only VART: programs.py (PROGRAM FOLDER/MODEL)..."""
import csv
import gc
import glob
import multiprocessing
import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import vart
import xir

import arrays
from arrays import same, to_floats


class Case:
    """A model's first row of cases.tsv, and a runner for it."""

    def __init__(self, model):
        self.folder, name = os.path.split(model)
        with open(f"{self.folder}/cases.tsv") as table:
            rows = csv.DictReader(table, delimiter="\t")
            self.row = next(row for row in rows if row["model"] == name)
        path = f"{self.folder}/models/{name}.xmodel"
        self.graph = xir.Graph.deserialize(path)
        children = self.graph.get_root_subgraph().toposort_child_subgraph()
        dpus = [c for c in children if c.get_attr("device") == "DPU"]
        self.subgraph = dpus[0]
        self.runner = runner = self.another_runner()
        self.inputs = self.by_name(runner.get_input_tensors(), self.input)
        self.expected = self.by_name(runner.get_output_tensors(), self.output)

    def another_runner(self):
        return vart.Runner.create_runner(self.subgraph, "run")

    @staticmethod
    def by_name(tensors, read):
        """The table lists tensors by address."""
        at = [(t.get_attr("reg_id"), t.get_attr("ddr_addr")) for t in tensors]
        return [read(sorted(at).index(place), t.dims).reshape(t.dims)
                for place, t in zip(at, tensors)]

    def input(self, k, dims):
        name = self.row["input"].split()[k]
        if name != "hash":
            return np.fromfile(f"{self.folder}/{name}", np.int8)
        indices = np.arange(np.prod(dims), dtype=np.uint32)
        return (indices * np.uint32(2654435761) >> 25).astype(np.int8) - 64

    def output(self, k, _dims):
        name = f"{self.row['expected_prefix']}.out{k}.bin"
        return np.fromfile(f"{self.folder}/{name}", np.int8)

    def outputs(self, dtype=np.int8):
        return [np.zeros(e.shape, dtype) for e in self.expected]

    def run(self, runner=None, inputs=None):
        runner, outputs = runner or self.runner, self.outputs()
        job = runner.execute_async(inputs or self.inputs, outputs)
        assert runner.wait(job) == 0
        return outputs

    def check(self, runner=None):
        assert same(self.run(runner), self.expected)


def threads(case):
    """Five threads, of which two share a runner, keep nine jobs in flight."""
    frames = [[np.roll(x, n) for x in case.inputs] for n in range(18)]
    wanted = [case.run(inputs=frame) for frame in frames]
    assert same(wanted[0], case.expected) and not same(wanted[1], wanted[0])

    def work(runner, order):
        scratch, jobs = [x.copy() for x in case.inputs], []
        for n in order:
            for to, x in zip(scratch, frames[n]):
                to[...] = x
            outputs = case.outputs()
            job = runner.execute_async(scratch, outputs)
            jobs.append((job, outputs, wanted[n]))
            if len(jobs) == 9:
                for job, outputs, expected in jobs:
                    assert runner.wait(job) == 0 and same(outputs, expected)
                jobs = []

    runners = [case.another_runner() for _ in range(3)] + [case.runner] * 2
    orders = [np.roll(range(len(frames)), 3 * t) for t in range(len(runners))]
    with ThreadPoolExecutor(len(runners)) as pool:
        list(pool.map(work, runners, orders))


def scaled(case):
    """Float arrays, with no wait, are the int8 ones scaled by fix_point."""
    tensors = case.runner.get_output_tensors()
    assert len({t.get_attr("fix_point") for t in tensors}) > 1
    outputs = case.outputs(np.float32)
    inputs = to_floats(case.inputs, case.runner.get_input_tensors())
    case.runner.execute_async(inputs, outputs)
    assert same(outputs, to_floats(case.expected, tensors))


def extended(case):
    runner = vart.RunnerExt.create_runner(case.subgraph, "run")
    inputs, outputs = runner.get_inputs(), runner.get_outputs()
    for buffer, x in zip(inputs, case.inputs):
        np.asarray(buffer)[...] = x
    runner.wait(runner.execute_async(inputs, outputs))
    assert same([np.asarray(buffer) for buffer in outputs], case.expected)


def forks(case):
    """Children use their own runners, and one that the parent keeps busy."""
    stop = threading.Event()

    def keep_busy():
        while not stop.is_set():
            case.check()

    def child():
        for runner in [case.runner, case.another_runner()] * 3:
            case.run(runner, [np.zeros_like(x) for x in case.inputs])
            case.check(runner)

    with ThreadPoolExecutor(1) as pool:
        busy = pool.submit(keep_busy)
        context = multiprocessing.get_context("fork")
        children = [context.Process(target=child) for _ in range(3)]
        for process in children:
            process.start()
        for process in children:
            process.join()
        stop.set()
        busy.result()
    assert [process.exitcode for process in children] == [0] * 3


def outlives(case):
    """As after a load() that returns only the runner."""
    case.graph = case.subgraph = None
    gc.collect()
    child = multiprocessing.get_context("fork").Process(target=case.check)
    child.start()
    child.join()
    assert child.exitcode == 0, child.exitcode


def preemptions():
    for path in glob.glob("/proc/self/fdinfo/*"):
        if os.path.exists(path):
            with open(path) as lines:
                yield from (int(s.split()[1]) for s in lines
                            if s.startswith("accelq-preemptions"))


def urgent(case):
    """Runs until the other program has seen enough."""
    while not os.path.exists("preempted"):
        case.check()
    assert list(preemptions()) == [0]


def background(case):
    try:
        while sum(preemptions()) < 5:
            case.check()
    finally:
        open("preempted", "w").close()


def unbound(case):
    """The DPU goes and comes back. Then it stays away, and a thread runs."""
    driver = "/sys/bus/platform/drivers/accelq"
    device = os.path.basename(glob.glob(f"{driver}/*.dpu")[0])

    def do(action):
        with open(f"{driver}/{action}", "w") as file:
            file.write(device)

    do("unbind")
    threading.Timer(1, do, ["bind"]).start()
    case.check()
    case.check(case.another_runner())
    print("the old runner works", flush=True)
    do("unbind")
    ThreadPoolExecutor(1).submit(case.run)


if __name__ == "__main__":
    for program, model in zip(sys.argv[1::2], sys.argv[2::2]):
        {**vars(arrays), **globals()}[program](Case(model))
        print("done:", program, os.path.basename(model), flush=True)
