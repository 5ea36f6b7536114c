# SPDX-License-Identifier: MIT
"""Serve two cameras from one thread, each with a reservation on the DPU:

python3 two_models.py FAST.xmodel SLOW.xmodel
"""
import asyncio
import sys
import time

import numpy as np

import accelq


async def serve(name: str, model: accelq.Model, frames: int) -> None:
    assert model.reservation
    job, period = model.job(), model.reservation.period_us / 1e6
    frame = np.zeros((240, 320, 3), np.uint8)  # This stands for the camera.
    for _ in range(frames):
        job.inputs[0].set_image(frame, "bgr", scale=1 / 255)
        await job.submit()
        best = job.outputs[0].read().argmax()
        # A reservation covers one job in each period.
        due = job.stats.submit_ns / 1e9 + period
        await asyncio.sleep(due - time.monotonic())
    print(f"{name}: {frames} frames, {job.stats.misses} late, class {best}")


async def main(fast_path: str, slow_path: str) -> None:
    # A reservation that the DPU could not keep raises accelq.Error here.
    fast = accelq.Model(fast_path, subgraph=0, reservation=accelq.Reservation(
        period_us=20_000, deadline_us=5_000))
    slow = accelq.Model(slow_path, subgraph=0,
                        reservation=accelq.Reservation(period_us=100_000))
    await asyncio.gather(serve("fast", fast, 20), serve("slow", slow, 4))


asyncio.run(main(*sys.argv[1:]))
