# SPDX-License-Identifier: MIT
"""The library's errors as exceptions, and checks of what C cannot be given."""
import errno
import operator
import os
from typing import Any, Dict, Type

from ._ffi import ffi, lib


class Error(OSError):
    """The library or the driver refused something, or a job failed."""

    def __str__(self) -> str:
        return self.strerror or super().__str__()


class Timeout(Error, TimeoutError):
    """A wait ended before its job did."""


class Cancelled(Error):
    """The job was cancelled."""


class Expired(Error):
    """The job did not start before its expiry."""


class NotFound(Error, FileNotFoundError):
    """The device or the model's file does not exist."""


class Denied(Error, PermissionError):
    """The user may not use the device, the file or the priority."""


KINDS: Dict[int, Type[Error]] = {
    errno.EACCES: Denied,
    errno.ECANCELED: Cancelled,
    errno.ENOENT: NotFound,
    errno.EPERM: Denied,
    errno.ESTALE: Expired,
    errno.ETIME: Timeout,
}


def text(pointer: Any) -> str:
    return os.fsdecode(ffi.string(pointer))


def failure(status: int) -> Error:
    """Returns the exception for this thread's last call into the library."""
    return KINDS.get(-status, Error)(-status, text(lib.accelq_error()))


def check(status: int) -> int:
    if status < 0:
        raise failure(status)
    return status


def unsigned(name: str, value: Any, bits: int = 32) -> int:
    """cffi would refuse a bad number too, but without its name."""
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be an integer, not {value!r}") from None
    if number < 0 or number >> bits:
        raise ValueError(
            f"{name} must be from 0 to 2**{bits} - 1, not {number}")
    return number


def c_string(name: str, value: Any) -> Any:
    encoded = os.fsencode(value)
    if b"\0" in encoded:
        raise ValueError(f"{name} contains a null character: {value!r}")
    return ffi.new("char[]", encoded)
