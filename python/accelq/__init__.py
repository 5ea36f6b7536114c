# SPDX-License-Identifier: MIT
"""Run compiled models on a shared DPU.

    model = accelq.Model("mnist.xmodel", priority=255)
    scores, = model.run(digit)
"""
from ._device import Device, DeviceInfo, Queue
from ._errors import Cancelled, Error, Expired, Timeout
from ._info import Description, Named, TensorInfo, describe
from ._job import Job, Stats, submit_all, wait_all
from ._model import Model, ModelInfo, Reservation
from ._operators import Op, Operator
from ._picture import Placement
from ._tensor import Tensor

__all__ = [
    "Cancelled", "Description", "Device", "DeviceInfo", "Error", "Expired",
    "Job", "Model", "ModelInfo", "Named", "Op", "Operator", "Placement",
    "Queue", "Reservation", "Stats", "Tensor", "TensorInfo", "Timeout",
    "describe", "submit_all", "wait_all",
]
