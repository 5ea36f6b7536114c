# SPDX-License-Identifier: MIT
"""Descriptions of models and tensors, and the constants of the headers."""
import os
from functools import partial
from typing import (TYPE_CHECKING, Any, Dict, Iterable, NamedTuple, Optional,
                    Tuple, Type, TypeVar, Union)

import numpy as np

from ._errors import c_string, text, unsigned
from ._ffi import ffi, lib
from ._handle import create

T = TypeVar("T")
Path = Union[str, "os.PathLike[str]"]

if TYPE_CHECKING:
    Array = np.ndarray[Any, Any]
else:
    Array = np.ndarray


def constants(enum: str, prefix: str) -> Dict[str, int]:
    """Returns the values of an enum by their names, in lower case."""
    return {name[len(prefix):].lower(): value
            for name, value in ffi.typeof(enum).relements.items()}


def constant(name: str, value: str, choices: Dict[str, int]) -> int:
    found = choices.get(str(value).lower())
    if found is None:
        raise ValueError(f"{name} must be one of "
                         f"{', '.join(sorted(choices))}, not {value!r}")
    return found


def copy_fields(kind: Type[T], struct: Any) -> T:
    """Fills a named tuple from the fields of the same names."""
    return kind(*(getattr(struct, name) for name in getattr(kind, "_fields")))


class Named(Tuple[T, ...]):
    """A tuple that is also indexed by the names of its tensors."""

    names: Tuple[str, ...]

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, str):
            if key not in self.names:
                raise KeyError(f"no tensor is named {key!r}: "
                               f"the names are {self.names}")
            key = self.names.index(key)
        return tuple.__getitem__(self, key)


def named(names: Tuple[str, ...], items: Iterable[T]) -> Named[T]:
    result = Named(items)
    result.names = names
    return result


class TensorInfo(NamedTuple):
    """An input or output. A stored 1 is worth scale, or 2 ** -fix_point."""

    name: str
    shape: Tuple[int, ...]
    dtype: "np.dtype[Any]"
    strides: Tuple[int, ...]
    size: int
    fix_point: int
    scale: float


DTYPES = {value: np.dtype(name) for name, value
          in constants("enum accelq_type", "ACCELQ_").items()}


def tensor_info(info: Any) -> TensorInfo:
    return TensorInfo(text(info.name), tuple(info.shape)[:info.num_dims],
                      DTYPES[info.type], tuple(info.strides)[:info.num_dims],
                      info.size, info.fix_point, info.scale)


def tensor_infos(pointers: Iterable[Any]) -> Named[TensorInfo]:
    infos = [tensor_info(pointer) for pointer in pointers]
    return named(tuple(info.name for info in infos), infos)


def check_shape(info: TensorInfo, shape: Tuple[int, ...]) -> None:
    """Dimensions of size 1 do not change the order of the elements."""
    if [n for n in shape if n != 1] != [n for n in info.shape if n != 1]:
        raise ValueError(f"tensor {info.name!r} has the shape {info.shape}, "
                         f"but the array has the shape {shape}")


def view_at(address: Any, info: TensorInfo, owner: object = None,
            read_only: bool = False) -> Array:
    """Returns an array in C's memory, which keeps owner alive."""
    return np.asarray(Memory(owner, {
        "version": 3, "shape": info.shape, "strides": info.strides,
        "typestr": info.dtype.str,
        "data": (int(ffi.cast("uintptr_t", address)), read_only)}))


class Memory:
    def __init__(self, owner: object, interface: Dict[str, Any]) -> None:
        self.owner = owner
        self.__array_interface__ = interface


def model_options(subgraph: Optional[int]) -> Any:
    options = ffi.new("struct accelq_model_options *")
    if subgraph is None:
        options.flags = lib.ACCELQ_MODEL_GRAPH
    else:
        options.subgraph = unsigned("subgraph", subgraph)
    return options


class Description(NamedTuple):
    """What a model's file holds."""

    fingerprint: int
    num_subgraphs: int
    inputs: Named[TensorInfo]
    outputs: Named[TensorInfo]


def describe(path: Path, *, subgraph: Optional[int] = None) -> Description:
    """Describes the whole graph or one DPU subgraph, with no device."""
    found = create("struct accelq_description",
                   partial(lib.accelq_describe, c_string("the path", path),
                           model_options(subgraph)),
                   lib.accelq_description_free)
    return Description(found.fingerprint, found.num_subgraphs,
                       tensor_infos(found.inputs[0:found.num_inputs]),
                       tensor_infos(found.outputs[0:found.num_outputs]))
