# SPDX-License-Identifier: MIT
"""Checks the arrays of vart.Runner.execute_async(). python.cpp runs this.

AMD's binding gives a runner only an array's address, as if the array had the
tensor's shape and no gaps. It aborts on a type that it does not know. So the
binding gets only arrays for which that is right, and others are copied.
"""
import importlib
import sys
import weakref
from typing import Any, Dict, List, NoReturn, Sequence, Tuple

Array = Any


class BadArrays(RuntimeError, TypeError, ValueError):
    """Programs may catch what the runner raises, or what the binding does."""


def refuse(why: str) -> NoReturn:
    """A thread may swallow the exception, so this also writes to stderr."""
    line = "accelq: " + why
    print(line, file=sys.stderr)
    raise BadArrays(line) from None


def squeezed(shape: Sequence[int]) -> List[int]:
    return [size for size in shape if size != 1]


def tail_sizes(shape: Sequence[int]) -> List[int]:
    """The elements in the last dimension, in the last two, and so on."""
    sizes = [1]
    for size in reversed(shape):
        sizes.append(sizes[-1] * size)
    return sizes


class Port:
    """An input or output tensor of a runner."""

    def __init__(self, tensor: Any, kind: str) -> None:
        self.title = f"the array for {kind} {tensor.name!r}"
        self.shape = tuple(tensor.dims)
        self.elements = tail_sizes(self.shape)[-1]
        self.of_dpu = tensor.has_attr("ddr_addr")
        # The tensor's bytes in each format that the runner takes.
        self.sizes = {"b": self.elements, "f": 4 * self.elements}
        if tensor.dtype.endswith("int16"):
            self.sizes["h"] = 2 * self.elements

    def ends(self, shape: Sequence[int]) -> bool:
        own = squeezed(self.shape)
        return not own or squeezed(shape)[-len(own):] == own

    def check(self, given: Any) -> Array:
        """Returns a view of what was given, in the order of its elements."""
        np = importlib.import_module("numpy")
        try:
            array = np.asarray(given if isinstance(given, np.ndarray)
                               else memoryview(given))
        except TypeError:
            refuse(f"{self.title} is a {type(given).__name__}, not an array")

        if array.dtype.char not in self.sizes:
            refuse(f"{self.title} holds {array.dtype}, not int8 or float32")

        # AMD's runner reads memory, so it is right with a view that has only
        # reordered the tensor's dimensions, as from NHWC to NCHW.
        if not self.ends(array.shape):
            turned = array.transpose(np.argsort(array.strides)[::-1])
            if turned.flags.c_contiguous and self.ends(turned.shape):
                array = turned

        # A picture of twice the width is no batch of two.
        if not array.size or array.size % self.elements or (
                array.ndim > 1
                and self.elements not in tail_sizes(array.shape)):
            refuse(f"{self.title} has the shape {array.shape}, which holds "
                   f"neither the elements of {self.shape} nor a batch of them")
        return array


def fit_as_they_are(arrays: Any, ports: List[Port], least: int) -> bool:
    """This is all that the usual call costs."""
    try:
        if not least <= len(arrays) <= len(ports):
            return False
        for array, port in zip(arrays, ports):
            view = memoryview(array)
            if (port.sizes.get(view.format) != view.nbytes or view.readonly
                    or not view.c_contiguous):
                return False
    except (TypeError, ValueError, BufferError):
        return False
    return True


def checked(arrays: Any, ports: List[Port], least: int,
            kind: str) -> List[Array]:
    try:
        count = len(arrays)
    except TypeError:
        refuse(f"the {kind}s were given as a {type(arrays).__name__}, "
               "not a list")
    if not least <= count <= len(ports):
        refuse(f"the list of {kind}s needs one array for each of the model's "
               f"{kind}s, which is {len(ports)}, but it has {count}")
    return [port.check(array) for array, port in zip(arrays, ports)]


def check_output(array: Array, port: Port, batch: int) -> None:
    if not array.flags.writeable:
        refuse(f"{port.title} is read-only")
    if any(size > 1 and not step
           for size, step in zip(array.shape, array.strides)):
        refuse(f"{port.title} is broadcast, so its elements share memory")
    if array.size < batch * port.elements:
        refuse(f"{port.title} holds a batch of {array.size // port.elements}, "
               f"but the inputs hold a batch of {batch}")


def run_batch(runner: Any, execute: Any, inputs: List[Array],
              outputs: List[Array]) -> Any:
    """Outputs are written last, as they may share memory with the inputs."""
    np = importlib.import_module("numpy")
    ins, outs, _ = known[id(runner)]
    batch = inputs[0].size // ins[0].elements if ins else 1
    for array, port in zip(inputs, ins):
        if array.size != batch * port.elements:
            refuse(f"{port.title} holds a batch of "
                   f"{array.size // port.elements}, but the first input holds "
                   f"a batch of {batch}")
    for array, port in zip(outputs, outs):
        check_output(array, port, batch)

    # The view drops an explicit byte order, which the binding does not know.
    frames = [np.require(array, array.dtype.char, "CAW").view(array.dtype.char)
              .reshape(batch, -1) for array in inputs]
    results = [np.empty((batch, port.elements), array.dtype.char)
               for array, port in zip(outputs, outs)]
    for row in range(batch):
        job = execute(runner, [x[row] for x in frames],
                      [x[row] for x in results])
        runner.wait(job)
    for array, result in zip(outputs, results):
        if array.size == result.size:
            array[...] = result.reshape(array.shape)
        else:
            array.flat[:result.size] = result
    return job


# By the id of each living runner. The weak reference removes its entry.
known: Dict[int, Tuple[List[Port], List[Port], Any]] = {}


def learn(runner: Any) -> Tuple[List[Port], List[Port], Any]:
    key = id(runner)
    known[key] = ([Port(t, "input") for t in runner.get_input_tensors()],
                  [Port(t, "output") for t in runner.get_output_tensors()],
                  weakref.ref(runner, lambda _: known.pop(key, None)))
    return known[key]


def guard(cls: Any) -> None:
    execute = cls.execute_async

    # As with AMD's runner, a program may leave out the last outputs.
    def execute_async(self: Any, inputs: Any, outputs: Any,
                      enable_dynamic_array: bool = False) -> Any:
        ins, outs, _ = known.get(id(self)) or learn(self)
        if enable_dynamic_array and not outs[0].of_dpu:
            return execute(self, inputs, outputs, True)
        if (fit_as_they_are(inputs, ins, len(ins))
                and fit_as_they_are(outputs, outs, 1)):
            return execute(self, inputs, outputs)
        return run_batch(self, execute,
                         checked(inputs, ins, len(ins), "input"),
                         checked(outputs, outs, 1, "output"))

    cls.execute_async = execute_async


if hasattr(sys.modules["vart"], "Runner"):
    guard(sys.modules["vart"].Runner)
