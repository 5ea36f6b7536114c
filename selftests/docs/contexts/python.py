# SPDX-License-Identifier: MIT
"""python.py CONTEXT FILE: run a sample, with the names that it assumes."""
import runpy
import sys
import time

import numpy as np

import accelq


def run(**names):
    return runpy.run_path(sys.argv[2], names)


def digit():
    tensor, = accelq.describe("mnist.xmodel").inputs
    assert run(digit=np.zeros(tensor.shape, np.float32))["scores"].size


def job():
    frame = np.zeros((480 * 3 // 2, 640), np.uint8)
    assert run(accelq=accelq, time=time, frame=frame)["grid"].size


def operator():
    model = run(accelq=accelq, np=np)["model"]
    model.run(np.zeros(model.inputs[0].shape, np.float32))


globals()[sys.argv[1]]()
