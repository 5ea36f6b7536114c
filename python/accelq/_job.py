# SPDX-License-Identifier: MIT
"""Jobs: submitting them, and waiting for them."""
import atexit
import contextlib
import errno
import time
import weakref
from collections.abc import Mapping
from typing import Any, Generator, Iterable, NamedTuple, Optional, Tuple

from ._device import Queue
from ._errors import Timeout, check, failure, unsigned
from ._events import Events
from ._ffi import ffi, lib
from ._handle import Closing, Handle
from ._info import Array, Named, TensorInfo, copy_fields, named
from ._operators import Operators
from ._tensor import Tensor, descriptor

# Python runs a signal's handler only between two calls into C, and a signal
# does not end every wait: it may go to another thread, or the job be a graph.
SLICE_NS = 20_000_000
IN_FLIGHT = -errno.ETIME, -errno.EINTR


class Stats(NamedTuple):
    """A job's last run, on the clock of time.monotonic_ns().

    See accelq_job_stats(3).
    """

    submit_ns: int
    start_ns: int
    end_ns: int
    run_ns: int
    core: int
    preemptions: int
    missed: int
    overran: int
    misses: int
    overruns: int


class Job(Closing):
    """A model with tensors of its own, to run any number of times.

    Model.job() makes one. Releasing a job that is in flight cancels it.
    """

    def __init__(self, pointer: Any, events: Events, operators: Operators,
                 inputs: Named[TensorInfo], outputs: Named[TensorInfo]):
        self._handle = Handle("job", pointer)
        self._address = ffi.cast("struct accelq_job *", pointer)
        self._events = events
        self._operators = operators
        self.inputs = self._tensors(lib.accelq_job_input, inputs)
        self.outputs = self._tensors(lib.accelq_job_output, outputs)
        if operators.functions:
            calling_python.add(self)

    def _tensors(self, get: Any, infos: Named[TensorInfo]) -> Named[Tensor]:
        return named(infos.names, (
            Tensor(self._handle, get(self._address, index), info)
            for index, info in enumerate(infos)))

    def write(self, *inputs: Any) -> None:
        """Writes each input, given in order or in one mapping by name."""
        with self._handle.lock:
            self._handle.get()
            self._write(inputs)

    def _write(self, inputs: Tuple[Any, ...]) -> None:
        if len(inputs) == 1 and type(inputs[0]) is not Array \
                and isinstance(inputs[0], Mapping):
            given, names = inputs[0], self.inputs.names
            if set(given) != set(names):
                raise ValueError(f"the model's inputs are {names}, "
                                 f"not {tuple(given)}")
            inputs = tuple(given[name] for name in names)
        if len(inputs) != len(self.inputs):
            raise TypeError(
                "the model needs one array for each of its inputs, "
                f"{self.inputs.names}, but got {len(inputs)}")
        for tensor, values in zip(self.inputs, inputs):
            tensor._write(values)

    def read(self) -> Named[Array]:
        """Returns a copy of each output, as Tensor.read() does."""
        return named(self.outputs.names, map(Tensor.read, self.outputs))

    def _infer(self, inputs: Tuple[Any, ...],
               timeout: Optional[float]) -> Named[Array]:
        """Writes, runs and reads a job that no other thread knows.

        The locks that this spares would take longer than a small model does.
        """
        job = self._handle.get()
        self._write(inputs)
        status = lib.accelq_job_submit(job)
        if status:
            raise failure(status)
        if timeout is not None or lib.accelq_job_wait(job, SLICE_NS):
            self.wait(timeout)
        return named(self.outputs.names, map(Tensor._read, self.outputs))

    def _prepare(self, order: Optional[int], expiry_ns: Optional[int]) -> Any:
        job = self._handle.get()
        if order is not None:
            lib.accelq_job_set_order(job, unsigned("order", order, 64))
        if expiry_ns is not None:
            # To C, an expiry of 0 means that there is none.
            lib.accelq_job_set_expiry(
                job, unsigned("expiry_ns", expiry_ns, 63) or 1)
        return job

    def submit(self, *, order: Optional[int] = None,
               expiry_ns: Optional[int] = None) -> "Job":
        """Queues the job, and returns it to be awaited.

        Jobs with a smaller order start first, and a job keeps its order. If it
        has not started by expiry_ns of time.monotonic_ns(), it is dropped.
        """
        with self._handle.lock:
            status = lib.accelq_job_submit(self._prepare(order, expiry_ns))
        if status:
            raise failure(status)
        return self

    def submit_fenced(self, after: Iterable[Any] = (), *,
                      order: Optional[int] = None,
                      expiry_ns: Optional[int] = None) -> int:
        """Queues the job behind sync_file fds, which stay the caller's.

        Returns a new one that signals at the job's end, for the caller to
        close. The job must have no CPU operators.
        """
        fences = [descriptor(fence) for fence in after]
        out = ffi.new("int *")
        with self._handle.lock:
            check(lib.accelq_job_submit_fenced(
                self._prepare(order, expiry_ns), fences, len(fences), out))
        return int(out[0])

    def set_queue(self, queue: Optional[Queue]) -> None:
        """Moves a job that has no CPU operators, with its tensors."""
        pointer = ffi.NULL if queue is None else queue._handle.get()[0]
        with self._handle.lock:
            check(lib.accelq_job_set_queue(self._handle.get(), pointer))

    def announce(self, submit_ns: int) -> None:
        """Says when an urgent job will be submitted, to keep a core free."""
        with self._handle.lock:
            check(lib.accelq_job_announce(
                self._handle.get(), unsigned("submit_ns", submit_ns, 63)))

    def _status(self, timeout_ns: int) -> int:
        handle = self._handle
        with handle.lock:
            status: int = lib.accelq_job_wait(handle.get(), timeout_ns)
        # The device's fd does not report an end that a wait has taken.
        if self._events.waiters and status not in IN_FLIGHT:
            self._events.wake([self._address])
        return status

    def _finish(self, deadline: Optional[float]) -> int:
        """Returns the job's status, or raises Timeout."""
        while True:
            left_ns = SLICE_NS
            if deadline is not None:
                left_ns = int(min(max(deadline - time.monotonic(), 0) * 1e9,
                                  SLICE_NS))
            status = self._status(left_ns)
            if status not in IN_FLIGHT:
                return status
            if not left_ns:
                raise Timeout(errno.ETIME, "the job did not end in time")

    def wait(self, timeout: Optional[float] = None) -> None:
        """Waits for the job's end, and raises Error if it failed.

        After Timeout or KeyboardInterrupt, the job is still in flight.
        """
        status = self._finish(None if timeout is None else after(timeout))
        if status:
            raise self._operators.failure(status)

    def run(self, timeout: Optional[float] = None) -> None:
        """Submits the job and waits for it."""
        self.submit().wait(timeout)

    def done(self) -> bool:
        """Tells whether the job is no longer in flight, without waiting."""
        return self._status(0) not in IN_FLIGHT

    def __await__(self) -> Generator[Any, None, None]:
        """As wait(). Cancelling the task leaves the job in flight."""
        if not self.done():
            yield from self._events.until(self._address, self.done).__await__()
        self.wait()

    def cancel(self) -> None:
        """Ends the job early. Its wait raises Cancelled unless it was done."""
        check(lib.accelq_job_cancel(self._handle.get()))

    @property
    def stats(self) -> Stats:
        """How the last run went whose end a wait has reported."""
        with self._handle.lock:
            return copy_fields(Stats, lib.accelq_job_stats(self._handle.get()))

    def close(self) -> None:
        """Cancels the job, waits for the DPU to let go, and releases it."""
        with contextlib.suppress(OSError, ValueError):
            self.cancel()
            self._finish(None)
        super().close()


def after(timeout: float) -> float:
    if timeout != timeout:
        raise ValueError("the timeout is not a number")
    return time.monotonic() + timeout


def submit_all(jobs: Iterable[Job]) -> None:
    """Queues jobs of one device with one system call.

    It raises the first refusal, but the other jobs are queued all the same.
    """
    handles = [job._handle for job in jobs]
    with contextlib.ExitStack() as held:
        for handle in sorted(handles, key=id):
            held.enter_context(handle.lock)
        pointers = [handle.get() for handle in handles]
        check(lib.accelq_job_submit_many(pointers, len(pointers)))


def wait_all(jobs: Iterable[Job], timeout: Optional[float] = None) -> None:
    """Waits for all the jobs, and then raises the first one's error."""
    listed = list(jobs)
    deadline = None if timeout is None else after(timeout)
    for job in reversed(listed):
        job._finish(deadline)
    for job in listed:
        job.wait(0)


calling_python: "weakref.WeakSet[Job]" = weakref.WeakSet()


@atexit.register
def stop_operators() -> None:
    """Python ends a thread that calls it later, whose job then never ends."""
    for job in list(calling_python):
        job.close()
