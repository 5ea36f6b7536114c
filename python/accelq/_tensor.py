# SPDX-License-Identifier: MIT
"""A job's inputs and outputs."""
import errno
from functools import partial
from typing import Any, Optional, Sequence, Tuple, Union

import numpy as np

from . import _picture
from ._errors import failure, unsigned
from ._ffi import ffi, lib
from ._handle import Handle, create
from ._info import Array, TensorInfo, check_shape, view_at

PerChannel = Union[None, float, Sequence[float], Array]

FLOAT32 = np.dtype(np.float32)
FLOATS = ffi.typeof("float[]")
UINT8 = np.dtype(np.uint8)
BYTES = ffi.typeof("uint8_t[]")


def descriptor(file: Any) -> int:
    return unsigned("an fd", file.fileno() if hasattr(file, "fileno")
                    else file, 31)


def norm_struct(mean: PerChannel, scale: PerChannel) -> Any:
    if mean is None and scale is None:
        return ffi.NULL
    means = np.ravel(0 if mean is None else mean).tolist()
    scales = np.ravel(1 if scale is None else scale).tolist()
    channels = max(len(means), len(scales))
    if ({len(means), len(scales)} - {1, channels}
            or not 0 < channels <= lib.ACCELQ_MAX_CHANNELS):
        raise ValueError(
            "mean and scale need one value, or one for each of up to "
            f"{lib.ACCELQ_MAX_CHANNELS} channels, but they have {len(means)} "
            f"and {len(scales)}")
    return ffi.new("struct accelq_norm *", {
        "channels": channels, "mean": (means * channels)[:channels],
        "scale": (scales * channels)[:channels]})


class Tensor:
    """An input or output of a job, which info describes."""

    def __init__(self, job: Handle[Any], pointer: Any,
                 info: TensorInfo) -> None:
        self.info = info
        self._job = job
        self._pointer = pointer
        self._quantised = info.dtype == np.int8 or info.fix_point != 0

    def __repr__(self) -> str:
        return f"<accelq.Tensor {self.info.name!r} of {self.info.shape}>"

    def _call(self, function: Any, *arguments: Any) -> int:
        """C lets only one thread at a time use a job's tensors."""
        job = self._job
        with job.lock:
            job.get()
            status: int = function(self._pointer, *arguments)
        if status < 0:
            raise failure(status)
        return status

    @property
    def array(self) -> Array:
        """The stored elements, in the memory that the DPU reads or writes.

        The array stays valid for as long as it is held. Use it only while the
        job is not in flight. To see what another device has written to a
        shared buffer since the last run, read this property again.
        """
        with self._job.lock:
            job = self._job.get()
            data = lib.accelq_tensor_data(self._pointer)
            if not data:
                raise failure(-errno.EIO)
            array: Optional[Array] = self._job.cache.get(self._pointer)
            if array is None:
                view = create("struct accelq_view",
                              partial(lib.accelq_tensor_view, self._pointer),
                              lib.accelq_view_free)
                # A CPU operator's tensor has no mapping apart from its job's.
                owner = job if view.data == data else view
                array = self._job.cache[self._pointer] = view_at(
                    view.data, self.info, owner, bool(view.read_only))
            return array.view()

    def write(self, values: Any, *, mean: PerChannel = None,
              scale: PerChannel = None) -> None:
        """Quantises (values - mean) * scale into the tensor.

        Without those two, an array of the tensor's own type, which is int8
        for the DPU, counts as quantised already.
        """
        with self._job.lock:
            self._job.get()
            self._write(values, norm_struct(mean, scale))

    def _write(self, values: Any, norm: Any = ffi.NULL) -> None:
        """The caller has the job to itself, and keeps it alive."""
        array = np.asarray(values)
        if array.shape != self.info.shape:
            check_shape(self.info, array.shape)
        dtype = array.dtype
        if dtype is not FLOAT32 and (norm or dtype is not self.info.dtype):
            array = self._convert(array, not norm)
            dtype = array.dtype
        if not array.flags.carray:
            array = array.copy()

        if dtype is self.info.dtype and not norm:
            status = lib.accelq_tensor_write(
                self._pointer, ffi.from_buffer(array), array.nbytes)
        elif dtype is FLOAT32:
            status = lib.accelq_tensor_quantize(
                self._pointer, ffi.from_buffer(FLOATS, array), array.size,
                norm)
        else:
            status = lib.accelq_tensor_quantize_u8(
                self._pointer, ffi.from_buffer(BYTES, array), array.size, norm)
        if status:
            raise failure(status)

    def _convert(self, array: Array, plain: bool) -> Array:
        """Returns the array in the tensor's own type, uint8 or float32."""
        own, given = self.info.dtype, array.dtype
        if given.kind not in "biuf":
            raise TypeError(f"tensor {self.info.name!r} takes real numbers, "
                            f"but the array holds {given}")
        wanted: Any = UINT8 if given == UINT8 else FLOAT32
        if plain and given.newbyteorder("=") == own:
            wanted = own
        elif plain and "f" not in given.kind + own.kind \
                and not self._quantised:
            # A float32 would lose the low bits of a large integer.
            limits = np.iinfo(own)
            if int(array.min()) < limits.min or int(array.max()) > limits.max:
                raise ValueError(f"tensor {self.info.name!r} holds {own}, "
                                 "and the array has a value out of its range")
            wanted = own
        # What is too large for a float32 saturates in the tensor anyway.
        with np.errstate(over="ignore"):
            return array.astype(wanted, "C", copy=False).view(wanted)

    def read(self) -> Array:
        """Returns a copy, as float32 if the tensor is quantised."""
        with self._job.lock:
            self._job.get()
            return self._read()

    def _read(self) -> Array:
        """The caller has the job to itself, and keeps it alive."""
        if self._quantised:
            array = np.empty(self.info.shape, FLOAT32)
            status = lib.accelq_tensor_dequantize(
                self._pointer, ffi.from_buffer(FLOATS, array), array.size)
        else:
            array = np.empty(self.info.shape, self.info.dtype)
            status = lib.accelq_tensor_read(
                self._pointer, ffi.from_buffer(array), array.nbytes)
        if status:
            raise failure(status)
        return array

    def set_image(self, picture: Any, pixels: str, *, fit: str = "stretch",
                  order: str = "rgb", background: int = 0,
                  region: Optional[Sequence[int]] = None,
                  mean: PerChannel = None,
                  scale: PerChannel = None) -> _picture.Placement:
        """Crops, resizes and quantises a picture into the tensor.

        The picture is an array of uint8, or a tuple of its planes. Its format
        is pixels, and order is that of the tensor's channels. The fit is
        stretch, letterbox or top_left, and region is x, y, width and height.
        """
        image, planes = _picture.image_struct(picture, pixels)
        options = _picture.options_struct(fit, order, background, region)
        norm = norm_struct(mean, scale)
        if norm:
            options.norm = norm[0]
        at = ffi.new("struct accelq_placement *")
        self._call(lib.accelq_tensor_set_image, image, options, at)
        return _picture.placement(at)

    def import_dmabuf(self, fd: Any, offset: int = 0) -> None:
        """Moves the tensor to a dma-buf, whose fd may then be closed.

        A model's inputs move together, and so do its outputs. Arrays that were
        taken from them before go on showing the earlier buffer.
        """
        with self._job.lock:
            self._job.cache.clear()
            self._call(lib.accelq_tensor_import, descriptor(fd),
                       unsigned("offset", offset, 64))

    def export_dmabuf(self) -> Tuple[int, int]:
        """Returns a new fd for the caller to close, and the offset in it."""
        offset = ffi.new("size_t *")
        return self._call(lib.accelq_tensor_export, offset), offset[0]
