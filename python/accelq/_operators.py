# SPDX-License-Identifier: MIT
"""Custom CPU operators, which the library calls on threads of its own."""
import errno
import itertools
import weakref
from typing import (Any, Callable, Dict, List, Mapping, NamedTuple, Tuple,
                    Union)

import numpy as np

from ._errors import Error, c_string, failure, text
from ._ffi import ffi, lib
from ._info import TensorInfo, check_shape, tensor_info, view_at

# An operator's exception reaches its job as a status beyond all errnos.
FIRST_TICKET = 1 << 12
TICKETS = 1 << 10


class Op(NamedTuple):
    """One use of an operator. Each attribute is bytes or a list of numbers."""

    name: str
    type: str
    attrs: Dict[str, Union[bytes, List[int], List[float]]]
    inputs: Tuple[TensorInfo, ...]
    input_args: Tuple[str, ...]
    output: TensorInfo


# This is called as operator(op, *inputs), and returns the output.
Operator = Callable[..., Any]


def attribute(attr: Any) -> Any:
    return ffi.unpack(attr.ints or attr.floats or attr.bytes, attr.count)


def describe_op(op: Any) -> Op:
    inputs = range(op.num_inputs)
    return Op(text(op.name), text(op.type),
              {text(op.attrs[i].key): attribute(op.attrs[i])
               for i in range(op.num_attrs)},
              tuple(tensor_info(op.inputs[i]) for i in inputs),
              tuple(text(op.input_args[i]) for i in inputs),
              tensor_info(op.output))


class Operators:
    """The operators of one loaded model, and the exceptions that they raised.

    C knows this table only by its number, so a job that is being freed may
    call an operator after the table has gone.
    """

    def __init__(self, functions: Mapping[str, Operator]) -> None:
        for name, function in functions.items():
            if not callable(function):
                raise TypeError(f"operator {name!r} is not callable")
        self.functions = functions
        self._ops: Dict[Any, Op] = {}
        self._raised: Dict[int, Tuple[Op, BaseException]] = {}
        self._tickets = itertools.cycle(
            range(FIRST_TICKET, FIRST_TICKET + TICKETS))
        self._types = [c_string("an operator's type", t) for t in functions]
        number = next(numbers)
        tables[number] = self
        self.array = ffi.new("struct accelq_operator[]", [
            {"type": name, "run": lib.run_operator,
             "data": ffi.cast("void *", number)} for name in self._types])

    def run(self, pointer: Any, inputs: Any, output: Any) -> int:
        op = self._ops.get(pointer)
        if op is None:
            op = self._ops[pointer] = describe_op(pointer)
        try:
            # The function may keep its arrays, so it gets copies.
            result = np.asarray(self.functions[op.type](op, *(
                view_at(inputs[i], info).copy()
                for i, info in enumerate(op.inputs))))
            check_shape(op.output, result.shape)
            np.copyto(view_at(output, op.output),
                      result.reshape(op.output.shape))
        except BaseException as exception:
            ticket = next(self._tickets)
            self._raised[ticket] = op, exception
            return -ticket
        return 0

    def failure(self, status: int) -> Error:
        """As _errors.failure(), with an operator's exception as the cause."""
        if -status < FIRST_TICKET:
            return failure(status)
        if -status not in self._raised:
            return Error(errno.EIO, "an operator raised an exception")
        op, exception = self._raised.pop(-status)
        error = Error(errno.EIO, f"operator {op.type!r} failed in op "
                      f"{op.name!r}: {exception!r}")
        error.__cause__ = exception
        return error


numbers = itertools.count(1)
tables: "weakref.WeakValueDictionary[int, Operators]" = (
    weakref.WeakValueDictionary())


def run_operator(op: Any, inputs: Any, output: Any, data: Any) -> int:
    table = tables.get(int(ffi.cast("uintptr_t", data)))
    return table.run(op, inputs, output) if table else -errno.ECANCELED


ffi.def_extern(error=-errno.EIO)(run_operator)
