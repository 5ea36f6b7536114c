# SPDX-License-Identifier: MIT
"""Wakes the asyncio tasks that wait for jobs, in any number of event loops."""
import contextlib
from typing import TYPE_CHECKING, Any, Callable, Container, Dict, Optional

from ._errors import check
from ._ffi import ffi, lib

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop, Future

BATCH = 64


def running_loop() -> "AbstractEventLoop":
    """asyncio is slow to import, so only a program that uses it pays."""
    import asyncio
    return asyncio.get_running_loop()


def resolve(future: "Future[None]") -> None:
    if not future.done():
        future.set_result(None)


class Events:
    """An open device, and the tasks that wait for its jobs."""

    def __init__(self, device: Any) -> None:
        self.device = device
        self.waiters: Dict["Future[None]", Any] = {}
        # The fd reports only jobs that were submitted after this call.
        self._fd = check(lib.accelq_device_fd(device))
        self._readers: Dict["AbstractEventLoop", int] = {}

    async def until(self, job: Any, done: Callable[[], bool]) -> None:
        loop = running_loop()
        self._count_reader(loop, 1)
        try:
            while not await self._once(loop, job, done):
                pass
        finally:
            self._count_reader(loop, -1)

    async def _once(self, loop: "AbstractEventLoop", job: Any,
                    done: Callable[[], bool]) -> bool:
        """Looks only once it is listed, as another loop may reap the job."""
        future = loop.create_future()
        self.waiters[future] = job
        try:
            if done():
                return True
            await future
        finally:
            del self.waiters[future]
        return done()

    def _count_reader(self, loop: "AbstractEventLoop", change: int) -> None:
        before = self._readers.pop(loop, 0)
        if not before:
            loop.add_reader(self._fd, self._reap, loop)
        if before + change:
            self._readers[loop] = before + change
        else:
            loop.remove_reader(self._fd)

    def _reap(self, loop: "AbstractEventLoop") -> None:
        jobs = ffi.new("struct accelq_job *[]", BATCH)
        count = lib.accelq_device_reap(self.device, jobs, BATCH)
        # If the device is gone, each task learns that from its own job.
        self.wake(list(jobs[0:count] if count >= 0 else self.waiters.values()),
                  loop)

    def wake(self, jobs: Container[Any],
             current: Optional["AbstractEventLoop"] = None) -> None:
        for future, job in self.waiters.copy().items():
            if job not in jobs:
                continue
            if future.get_loop() is current:
                resolve(future)
                continue
            # A loop that was closed with the task pending refuses this.
            with contextlib.suppress(RuntimeError):
                future.get_loop().call_soon_threadsafe(resolve, future)
