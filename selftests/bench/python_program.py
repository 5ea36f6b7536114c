# SPDX-License-Identifier: MIT
"""The same work through our package and through VART: overhead|frames MODEL.

Each side is written for speed: it makes its arrays once, and keeps the
detector's tensors in int8.
"""
import os
import subprocess
import sys
import time

import numpy as np
import vart
import xir

import accelq

# These take long to load, and only the frames need them.
if sys.argv[1] == "frames":
    import cv2
    from yolox import decode

BALL = "/models/images/orange_ball.JPEG"
HEIGHT, WIDTH = 720, 1280


def median_us(function, runs):
    times = []
    for _ in range(runs):
        before = time.monotonic_ns()
        function()
        times.append(time.monotonic_ns() - before)
    return np.median(times) / 1e3


def report(name, value):
    print(f"{name}\t{value}\t", flush=True)


class Vart:
    def __init__(self, path, dtype):
        self.graph = xir.Graph.deserialize(path)
        children = self.graph.get_root_subgraph().toposort_child_subgraph()
        self.runner = runner = vart.Runner.create_runner(
            next(c for c in children if c.get_attr("device") == "DPU"), "run")
        ins, outs = runner.get_input_tensors(), runner.get_output_tensors()
        self.inputs = [np.zeros(t.dims, dtype) for t in ins]
        self.outputs = [np.zeros(t.dims, dtype) for t in outs]
        self.gain = 2.0 ** ins[0].get_attr("fix_point")
        self.scales = [2.0 ** -t.get_attr("fix_point") for t in outs]

    def run(self):
        self.runner.wait(self.runner.execute_async(self.inputs, self.outputs))


def overhead(path):
    theirs, model = Vart(path, np.float32), accelq.Model(path, subgraph=0)
    graph, job = accelq.Model(path), model.job()
    digit = theirs.inputs[0]
    digit.flat = np.linspace(0, 1, digit.size)
    job.write(digit)
    job.outputs[0].array
    job.run()
    dpu_us = job.stats.run_ns / 1e3
    for name, function in (("vart", theirs.run), ("job", job.run),
                           ("run", lambda: model.run(digit)),
                           ("graph", lambda: graph.run(digit))):
        report(f"{name}_us", median_us(function, 51) - dpu_us)


def nv12_frame():
    bgr = (cv2.imread(BALL) if os.path.exists(BALL)
           else np.full((HEIGHT, WIDTH, 3), 99, np.uint8))
    frame = cv2.cvtColor(bgr, cv2.COLOR_BGR2YUV_I420)
    frame[HEIGHT:] = frame[HEIGHT:].reshape(2, -1).T.reshape(-1, WIDTH)
    return frame


def with_opencv(path, frame):
    """Returns the usual script, and one that shrinks the planes first."""
    theirs = Vart(path, np.int8)
    tensor = theirs.inputs[0][0]
    ratio = min(tensor.shape[0] / HEIGHT, tensor.shape[1] / WIDTH)
    rows, columns = (int(side * ratio) & ~1 for side in (HEIGHT, WIDTH))
    table = (np.arange(256) * theirs.gain).clip(0, 127).astype(np.int8)
    tensor[...] = table[114]
    full = np.empty((HEIGHT, WIDTH, 3), np.uint8)
    small = np.empty((rows, columns, 3), np.uint8)
    planes = np.empty((rows * 3 // 2, columns), np.uint8)

    def finish():
        cv2.LUT(small, table, tensor[:rows, :columns])
        theirs.run()
        boxes = decode(theirs.outputs, theirs.scales, tensor.shape[1])
        boxes[:, :4] /= ratio
        return boxes

    def usual():
        cv2.cvtColor(frame, cv2.COLOR_YUV2BGR_NV12, full)
        cv2.resize(full, (columns, rows), small)
        return finish()

    def planes_first():
        cv2.resize(frame[:HEIGHT], (columns, rows), planes[:rows])
        cv2.resize(frame[HEIGHT:].reshape(HEIGHT // 2, -1, 2),
                   (columns // 2, rows // 2),
                   planes[rows:].reshape(rows // 2, -1, 2))
        cv2.cvtColor(planes, cv2.COLOR_YUV2BGR_NV12, small)
        return finish()

    return usual, planes_first


def frames(path):
    frame, job = nv12_frame(), accelq.Model(path, subgraph=0).job()
    tensor, grids = job.inputs[0], [output.array for output in job.outputs]
    scales = [output.info.scale for output in job.outputs]

    def letterbox():
        return tensor.set_image(frame, "nv12", fit="top_left", order="bgr",
                                background=114)

    def decoding():
        return decode(grids, scales, tensor.info.shape[2])

    def ours():
        at = letterbox()
        job.run()
        boxes = decoding()
        boxes[:, :4] = at.to_picture(boxes[:, :4])
        return boxes

    usual, planes_first = with_opencv(path, frame)
    for name, script in (("frame", ours), ("vart_frame", usual),
                         ("vart_planes", planes_first)):
        best = script()[:1]
        if os.path.exists(BALL):
            np.testing.assert_allclose(best, [[458, 126, 822, 490, 0.56, 49]],
                                       rtol=0.03, atol=0.15)
        report(f"{name}_us", median_us(script, 1))
    report("letterbox_us", median_us(letterbox, 1))
    report("decode_us", median_us(decoding, 1))
    report("dpu_us", job.stats.run_ns / 1e3)


def detector(path):
    """A generated network that stands in for YOLOX has to take a picture."""
    if accelq.describe(path).inputs[0].shape[3] == 3:
        return path
    subprocess.run("accelq-netgen --seed 2 --us 300 --channels 16 /tmp/net "
                   "detector".split(), check=True, stdout=subprocess.DEVNULL)
    return "/tmp/net/models/detector.xmodel"


if sys.argv[1] == "frames":
    frames(detector(sys.argv[2]))
else:
    overhead(sys.argv[2])
