# SPDX-License-Identifier: MIT
"""The lifetime of the library's objects, through close() and fork()."""
import errno
import os
import threading
import weakref
from typing import Any, Callable, Dict, Generic, Optional, TypeVar

from ._errors import Error, failure
from ._ffi import ffi

T = TypeVar("T")
Self = TypeVar("Self", bound="Closing")


def create(ctype: str, make: Callable[[Any], int], free: Any,
           fail: Callable[[int], Error] = failure) -> Any:
    """Returns what make() stores, and frees it with its last reference."""
    out = ffi.new(ctype + " **")
    status = make(out)
    while status == -errno.EINTR:
        status = make(out)
    if status:
        raise fail(status)
    return ffi.gc(out[0], free)


class Handle(Generic[T]):
    """Holds an object until it is closed or the process forks.

    A caller keeps the result of get() in a variable for as long as it calls
    into C, so that close() on another thread frees nothing that is in use.
    """

    def __init__(self, title: str, value: T,
                 reopen: Optional[Callable[[], T]] = None) -> None:
        self.title = title
        self.lock = threading.RLock()
        self.value: Optional[T] = value
        # This holds whatever must be let go of together with the value.
        self.cache: Dict[Any, Any] = {}
        self._reopen = reopen
        self._closed = False
        handles.add(self)

    def get(self) -> T:
        value = self.value
        if value is not None:
            return value
        with self.lock:
            if self._closed:
                raise ValueError(f"the {self.title} is closed")
            if self._reopen is None:
                raise Error(errno.ECHILD,
                            f"this {self.title} belongs to the parent "
                            "process: make a new one after a fork")
            if self.value is None:
                self.value = self._reopen()
            return self.value

    def close(self) -> None:
        with self.lock:
            self._closed = True
            self.value = None
            self.cache.clear()


handles: "weakref.WeakSet[Handle[Any]]" = weakref.WeakSet()


def forget_the_parent() -> None:
    """A lock may be held by a thread that the child does not have."""
    for handle in list(handles):
        handle.lock = threading.RLock()
        handle.value = None
        handle.cache.clear()


os.register_at_fork(after_in_child=forget_the_parent)


class Closing:
    """An object that ends with close(), a with block or its last reference."""

    _handle: Handle[Any]

    def close(self) -> None:
        """Releases this object. Those that were made from it go on working."""
        self._handle.close()

    def __enter__(self: Self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
