# SPDX-License-Identifier: MIT
"""Devices and queues. The child of a fork opens each again as it uses it."""
import weakref
from functools import partial
from typing import Any, NamedTuple, Optional, Tuple

from ._errors import Error, c_string, check, unsigned
from ._events import Events
from ._ffi import ffi, lib
from ._handle import Closing, Handle, create
from ._info import Path, constant, constants, copy_fields

DOORS = constants("enum accelq_door", "ACCELQ_DOOR_")


class DeviceInfo(NamedTuple):
    """What a device is; see accelq_device_info(3)."""

    fingerprint: int
    num_cores: int
    online_cores: int
    clock_mhz: int
    call_limit_us: int
    vendor_only: int


def open_device(path: Optional[Path], door: str) -> Events:
    name = ffi.NULL if path is None else c_string("the path", path)
    options = ffi.new("struct accelq_device_options *",
                      {"path": name, "door": constant("door", door, DOORS)})
    return Events(create("struct accelq_device",
                         partial(lib.accelq_open, options), lib.accelq_close))


def device_info(events: Events) -> DeviceInfo:
    info = ffi.new("struct accelq_device_info *")
    check(lib.accelq_device_info(events.device, info))
    return copy_fields(DeviceInfo, info)


class Device(Closing):
    """A DPU, by default /dev/accelq0. The door is auto, uring or ioctl."""

    def __init__(self, path: Optional[Path] = None, door: str = "auto"):
        self._arguments = path, door
        reopen = partial(open_device, path, door)
        self._handle: Handle[Events] = Handle("device", reopen(), reopen)

    def __reduce__(self) -> Tuple[Any, ...]:
        return Device, self._arguments

    @property
    def info(self) -> DeviceInfo:
        return device_info(self._handle.get())


# This has at most one entry, which lasts while a model, queue or job uses it.
shared: "weakref.WeakValueDictionary[None, Events]" = (
    weakref.WeakValueDictionary())


def opened(device: Optional[Device]) -> Events:
    """Returns the device, or for None the one that the process shares."""
    if device is not None:
        return device._handle.get()
    events = shared.get(None)
    if events is None:
        return shared.setdefault(None, open_device(None, "auto"))
    try:
        device_info(events)
    except Error:
        # It is the parent process's, or has gone with its bitstream.
        events = shared[None] = open_device(None, "auto")
    return events


def open_queue(device: Optional[Device], priority: int,
               cores: int) -> Tuple[Any, Events]:
    events = opened(device)
    return create("struct accelq_queue",
                  partial(lib.accelq_queue_create, events.device,
                          unsigned("priority", priority),
                          unsigned("cores", cores)),
                  lib.accelq_queue_free), events


class Queue(Closing):
    """A queue for jobs of any model. The cores are a mask, or 0 for all."""

    def __init__(self, priority: int, cores: int = 0, *,
                 device: Optional[Device] = None) -> None:
        reopen = partial(open_queue, device, priority, cores)
        self._handle = Handle("queue", reopen(), reopen)
