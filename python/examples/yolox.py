# SPDX-License-Identifier: MIT
"""Find objects with YOLOX: python3 yolox.py MODEL.xmodel PICTURE"""
import sys
from typing import Any, Sequence

import numpy as np
from PIL import Image  # type: ignore

import accelq


def decode(grids: Sequence[Any], scales: Sequence[float], width: int) -> Any:
    """Returns rows of left, top, right, bottom, score and class."""
    found = []
    for grid, scale in zip(grids, scales):
        # Only the few cells with a 10% chance of an object become floats.
        y, x = np.nonzero(grid[0, ..., 4] > int(-2.2 // scale))
        cells, step = grid[0, y, x] * scale, width / grid.shape[2]
        centre = (cells[:, :2] + np.column_stack((x, y))) * step
        half, odds = np.exp(cells[:, 2:4]) * step / 2, np.exp(cells[:, 5:])
        score = odds.max(1) / odds.sum(1) / (1 + np.exp(-cells[:, 4]))
        found.append(np.column_stack((centre - half, centre + half, score,
                                      odds.argmax(1)))[score >= 0.1])
    boxes = np.concatenate(found)
    boxes = boxes[np.argsort(-boxes[:, 4])[:200]]
    # Drop each box that a better one overlaps.
    low, high = boxes[:, None, :2], boxes[:, None, 2:4]
    both = (np.minimum(high, high[:, 0]) - np.maximum(low, low[:, 0])).clip(0)
    both, area = both.prod(2), (high - low).prod(2)
    return boxes[~np.triu(both > 0.45 * (area + area.T - both), 1).any(0)]


if __name__ == "__main__":
    job = accelq.Model(sys.argv[1], subgraph=0).job()
    at = job.inputs[0].set_image(Image.open(sys.argv[2]).convert("RGB"), "rgb",
                                 fit="top_left", order="bgr", background=114)
    job.run()
    for box in decode([output.array for output in job.outputs],
                      [output.info.scale for output in job.outputs],
                      job.inputs[0].info.shape[2]):
        print(f"{box[4]:.4f}", *at.to_picture(box[:4]).round(1), int(box[5]))
