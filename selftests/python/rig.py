# SPDX-License-Identifier: MIT
"""Generated networks with their reference outputs, and the emulated board."""
import contextlib
import ctypes
import functools
import os
import subprocess
import unittest

import numpy as np

import accelq

HERE = os.path.dirname(os.path.abspath(__file__))
FOLDER = "/tmp/python-networks"
OPTIONS = {"tiny": [], "many": ["--inputs", "2", "--outputs", "3"],
           "chain": ["--subgraphs", "2"], "old": ["--old-layout"],
           "layered": ["--layer-code"]}


class Network:
    """Its tensors are int8, and in the order of a DPU subgraph's."""

    def __init__(self, name):
        self.name, self.path = name, f"{FOLDER}/models/{name}.xmodel"
        if not os.path.exists(self.path):
            # With this seed, the first input has three channels.
            subprocess.run(["accelq-netgen", "--seed", "2", "--us", "1",
                            "--channels", "4", *OPTIONS[name], FOLDER, name],
                           check=True, stdout=subprocess.DEVNULL)
        self.last = accelq.describe(self.path).num_subgraphs - 1
        self.inputs = self.read("inputs", 0, "in")
        self.outputs = self.read("expected", self.last, "out")
        self.input = self.inputs[0]
        scales = accelq.describe(self.path, subgraph=self.last).outputs
        self.reals = [array * np.float32(info.scale)
                      for array, info in zip(self.outputs, scales)]

    def read(self, folder, subgraph, side):
        infos = getattr(accelq.describe(self.path, subgraph=subgraph),
                        f"{side}puts")
        stem = f"{FOLDER}/{folder}/{self.name}.sg{subgraph}.{side}"
        return [np.fromfile(f"{stem}{k}.bin", np.int8).reshape(info.shape)
                for k, info in enumerate(infos)]

    def job(self, **options):
        """Returns a job with no CPU operators, whose inputs are written."""
        job = accelq.Model(self.path, subgraph=0, **options).job()
        job.write(*self.inputs)
        return job


network = functools.lru_cache(maxsize=None)(Network)


def real(name):
    path = os.path.join(os.environ.get("ACCELQ_MODELS", "/nonexistent"), name)
    if not os.path.exists(path):
        raise unittest.SkipTest(f"no {name} among the real models")
    return path


@functools.lru_cache(maxsize=None)
def board():
    # The watchdog would take a held core for a hung one.
    with open("/sys/class/misc/accelq0/timeout_ms", "w") as file:
        file.write("10000")
    library = ctypes.CDLL(f"{HERE}/libboard.so")
    library.board_open.restype = ctypes.c_void_p
    return functools.partial(library.board_hold,
                             ctypes.c_void_p(library.board_open()))


@contextlib.contextmanager
def held():
    """No start of the DPU ends inside this block."""
    board()(0xf)
    try:
        yield
    finally:
        board()(0)


class Test(unittest.TestCase):
    def setUp(self):
        self.net = network("tiny")

    def same(self, got, expected):
        self.assertEqual((got.dtype, got.shape),
                         (expected.dtype, expected.shape))
        self.assertEqual(got.tobytes(), expected.tobytes())

    def right(self, outputs, net=None):
        for got, expected in zip(outputs, (net or self.net).reals):
            self.same(got, expected)
        self.assertEqual(len(outputs), len((net or self.net).reals))

    def refused(self, kind, *words):
        return self.assertRaisesRegex(kind, ".*".join(
            str(word).replace("(", r"\(").replace(")", r"\)")
            for word in words))
