# SPDX-License-Identifier: MIT
"""Models, and the jobs that their run() and run_async() use."""
import os
import threading
from functools import partial
from typing import (TYPE_CHECKING, Any, List, Mapping, NamedTuple, Optional,
                    Union)

from ._device import Device, Queue, opened
from ._errors import c_string, unsigned
from ._ffi import ffi, lib
from ._handle import Closing, Handle, create
from ._info import (Array, Named, Path, TensorInfo, copy_fields, model_options,
                    tensor_infos)
from ._job import Job
from ._operators import Operator, Operators

if TYPE_CHECKING:
    from asyncio import Semaphore

# Each job takes contiguous memory. Two for each of four cores keep a DPU busy.
MAX_AWAITED_JOBS = 8


class ModelInfo(NamedTuple):
    """What a loaded model is; see accelq_model_info(3)."""

    fingerprint: int
    num_subgraphs: int
    num_calls: int
    max_call_us: int
    priority: int
    cores: int


class Reservation(NamedTuple):
    """One job in each period, which ends within the deadline.

    A deadline of 0 is the period, and a budget of 0 is measured.
    """

    period_us: int
    deadline_us: int = 0
    budget_us: int = 0


class Recipe(NamedTuple):
    """All that another process needs to load the same model."""

    source: Union[str, bytes]
    priority: Optional[int]
    cores: Optional[int]
    reservation: Optional[Reservation]
    subgraph: Optional[int]
    layers: bool
    max_call_us: int
    operators: Mapping[str, Operator]
    name: Optional[str]
    device: Optional[Device]


def load(recipe: Recipe, device: Any, operators: Operators) -> Any:
    options = model_options(recipe.subgraph)
    if recipe.layers:
        options.flags |= lib.ACCELQ_MODEL_LAYERS
    if recipe.priority is not None:
        options.flags |= lib.ACCELQ_MODEL_PRIORITY
        options.priority = unsigned("priority", recipe.priority)
    if recipe.cores is not None:
        options.flags |= lib.ACCELQ_MODEL_CORES
        options.cores = unsigned("cores", recipe.cores)
    if recipe.reservation is not None:
        options.reservation = {
            field: unsigned(field, value) for field, value
            in Reservation(*recipe.reservation)._asdict().items()}
    options.max_call_us = unsigned("max_call_us", recipe.max_call_us)
    options.operators = operators.array
    options.num_operators = len(operators.array)
    name = ffi.NULL if recipe.name is None else c_string("name", recipe.name)
    options.name = name

    if isinstance(recipe.source, bytes):
        make = partial(lib.accelq_model_load_memory, device, recipe.source,
                       len(recipe.source), options)
    else:
        make = partial(lib.accelq_model_load, device,
                       c_string("the path", recipe.source), options)
    return create("struct accelq_model", make, lib.accelq_model_free,
                  operators.failure)


class Loaded:
    """A model in one process. Threads share its lists through single calls."""

    def __init__(self, recipe: Recipe) -> None:
        self.events = opened(recipe.device)
        self.operators = Operators(recipe.operators)
        self.model = load(recipe, self.events.device, self.operators)
        info = lib.accelq_model_info(self.model)
        self.inputs = tensor_infos(lib.accelq_model_input(self.model, i)
                                   for i in range(info.num_inputs))
        self.outputs = tensor_infos(lib.accelq_model_output(self.model, i)
                                    for i in range(info.num_outputs))
        self.idle: List[Job] = []
        self.cancelled: List[Job] = []
        self.turns = threading.local()
        # The first job opens the queue, which may wait or be refused.
        self.unused = [self.create_job(ffi.NULL)]

    def create_job(self, queue: Any) -> Job:
        pointer = create("struct accelq_job",
                         partial(lib.accelq_job_create, self.model, queue),
                         lib.accelq_job_free)
        return Job(pointer, self.events, self.operators, self.inputs,
                   self.outputs)

    def new_job(self) -> Job:
        return pop(self.unused) or self.create_job(ffi.NULL)

    def take(self) -> Job:
        return pop(self.idle) or self.take_cancelled() or self.new_job()

    def take_cancelled(self) -> Optional[Job]:
        job = pop(self.cancelled, 0)
        if job is None or job.done():
            return job
        self.cancelled.append(job)
        return None

    def abandon(self, job: Job) -> None:
        """Freeing the job would wait for the DPU, so it is kept for later."""
        self.cancelled.append(job)
        if not job.done():
            job.cancel()

    def turn(self) -> "Semaphore":
        """A semaphore serves one event loop, and a thread runs only one."""
        import asyncio
        loop, turns = asyncio.get_running_loop(), self.turns
        if getattr(turns, "loop", None) is not loop:
            turns.loop = loop
            turns.semaphore = asyncio.Semaphore(MAX_AWAITED_JOBS)
        semaphore: "Semaphore" = turns.semaphore
        return semaphore


def pop(jobs: List[Job], index: int = -1) -> Optional[Job]:
    try:
        return jobs.pop(index)
    except IndexError:
        return None


class Model(Closing):
    """A compiled model, from its file's path or bytes.

    It is the whole graph, unless subgraph picks one DPU subgraph. Priority,
    cores, reservation and max_call_us default to what the environment says.
    Any thread may use it, and another process loads it again for itself.
    """

    def __init__(self, source: Union[Path, bytes], *,
                 priority: Optional[int] = None, cores: Optional[int] = None,
                 reservation: Optional[Reservation] = None,
                 subgraph: Optional[int] = None, layers: bool = False,
                 max_call_us: int = 0,
                 operators: Optional[Mapping[str, Operator]] = None,
                 name: Optional[str] = None,
                 device: Optional[Device] = None) -> None:
        if isinstance(source, (bytes, bytearray, memoryview)):
            source = bytes(source)
        else:
            # The process may be in another folder by the time that it forks.
            source = os.fsdecode(source)
            if not os.path.isabs(source):
                source = os.path.join(os.getcwd(), source)
        self.__setstate__(Recipe(source, priority, cores, reservation,
                                 subgraph, layers, max_call_us,
                                 dict(operators or {}), name, device))

    def __getstate__(self) -> Recipe:
        return self._recipe

    def __setstate__(self, recipe: Recipe) -> None:
        self._recipe = recipe
        self._handle: Handle[Loaded] = Handle("model", Loaded(recipe),
                                              partial(Loaded, recipe))

    @property
    def inputs(self) -> Named[TensorInfo]:
        return self._handle.get().inputs

    @property
    def outputs(self) -> Named[TensorInfo]:
        return self._handle.get().outputs

    @property
    def info(self) -> ModelInfo:
        loaded = self._handle.get()
        return copy_fields(ModelInfo, lib.accelq_model_info(loaded.model))

    @property
    def reservation(self) -> Optional[Reservation]:
        """The reservation as it was granted, with its budget."""
        loaded = self._handle.get()
        granted = lib.accelq_model_info(loaded.model).reservation
        return copy_fields(Reservation, granted) if granted.period_us else None

    def job(self, queue: Optional[Queue] = None) -> Job:
        """Makes a job, by default on the model's own queue."""
        loaded = self._handle.get()
        if queue is None:
            return loaded.new_job()
        return loaded.create_job(queue._handle.get()[0])

    def run(self, *inputs: Any,
            timeout: Optional[float] = None) -> Named[Array]:
        """Runs the model once, and returns new arrays with its outputs.

        The inputs are as for Job.write(). A timeout or Ctrl-C cancels the run.
        """
        loaded = self._handle.get()
        job = loaded.take()
        try:
            outputs = job._infer(inputs, timeout)
        except BaseException:
            loaded.abandon(job)
            raise
        loaded.idle.append(job)
        return outputs

    async def run_async(self, *inputs: Any) -> Named[Array]:
        """As run(), for asyncio. Cancelling the task cancels the run."""
        loaded = self._handle.get()
        async with loaded.turn():
            job = loaded.take()
            try:
                job.write(*inputs)
                await job.submit()
                outputs = job.read()
            except BaseException:
                loaded.abandon(job)
                raise
            loaded.idle.append(job)
        return outputs
