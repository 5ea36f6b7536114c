# SPDX-License-Identifier: MIT
"""Pictures in NumPy arrays, shaped as in OpenCV, as struct accelq_image."""
import errno
from functools import lru_cache
from typing import Any, Dict, List, NamedTuple, Optional, Sequence, Tuple

import numpy as np

from ._errors import Error, unsigned
from ._ffi import ffi, lib
from ._info import Array, constant, constants

BYTES_PER_PIXEL = {"grey": 1, "yuyv": 2, "uyvy": 2, "rgb": 3, "bgr": 3,
                   "rgba": 4, "bgra": 4}
# The rows and the bytes per row of each further plane, in halves of Y's.
CHROMA = {"nv12": [(1, 2)], "i420": [(1, 1), (1, 1)]}


class Placement(NamedTuple):
    """Where a picture went. The area is x, y, width, height in the tensor."""

    area: Tuple[int, int, int, int]
    scale_x: float
    scale_y: float
    offset_x: float
    offset_y: float

    def to_picture(self, points: Any) -> Array:
        """Maps rows of x and y pairs, such as boxes, back to the picture."""
        array = np.asarray(points)
        pairs = array.reshape(array.shape[:-1] + (array.shape[-1] // 2, 2))
        mapped: Array = (pairs * (self.scale_x, self.scale_y)
                         + (self.offset_x, self.offset_y))
        return mapped.reshape(array.shape)


@lru_cache(maxsize=None)
def choices(kind: str) -> Dict[str, int]:
    if not hasattr(lib, "accelq_tensor_set_image"):
        raise Error(errno.EOPNOTSUPP, "accelq was built without "
                    "libaccelq-image, so it cannot convert pictures")
    return constants(f"enum accelq_{kind}", f"ACCELQ_{kind.upper()}_")


def as_bytes(plane: Any) -> Array:
    array = np.asarray(plane)
    if array.dtype != np.uint8:
        raise TypeError(f"a picture must hold uint8, not {array.dtype}")
    if array.ndim not in (2, 3) or not array.size:
        raise ValueError("a picture needs 2 or 3 dimensions and cannot be "
                         f"empty, but this one has the shape {array.shape}")
    return array


def rows(array: Array) -> Array:
    """Returns rows of bytes, and copies only if C could not walk them."""
    flat = array.reshape(len(array), -1)
    if flat.strides[1] == 1 and flat.shape[1] <= flat.strides[0] < 1 << 31:
        return flat
    return flat.copy()


def split(frame: Array, layout: str) -> List[Array]:
    """Returns the planes of a frame that has them below each other."""
    if frame.ndim != 2 or len(frame) % 3 or frame.shape[1] % 2:
        raise ValueError(f"a picture in {layout} has the shape (height * 3 / "
                         f"2, width) with an even width, not {frame.shape}")
    height = len(frame) // 3 * 2
    if layout == "nv12":
        return [frame[:height], frame[height:]]
    return [frame[:height], *frame[height:].reshape(2, height // 2, -1)]


def planar(picture: Any, layout: str) -> List[Array]:
    given = ([as_bytes(plane) for plane in picture]
             if isinstance(picture, (tuple, list))
             else split(as_bytes(picture), layout))
    planes = [rows(plane) for plane in given]
    height, width = given[0].shape[:2] if given else (0, 0)
    needed = [(height * down / 2, width * across / 2)
              for down, across in [(2, 2)] + CHROMA[layout]]
    if [plane.shape for plane in planes] != needed or width % 2:
        raise ValueError(
            f"the shapes {[plane.shape for plane in given]} are not the "
            f"planes of a picture in {layout} with an even width and height")
    # C has one stride for the last two planes.
    if planes[-1].strides != planes[-2].strides:
        planes[-2:] = planes[-2].copy(), planes[-1].copy()
    return planes


def packed(picture: Any, layout: str) -> List[Array]:
    array, depth = as_bytes(picture), BYTES_PER_PIXEL[layout]
    if (array.shape[2:] or (1,)) != (depth,):
        raise ValueError(f"a picture in {layout} has the shape (height, "
                         f"width, {depth}), not {array.shape}")
    if depth == 2 and array.shape[1] % 2:
        raise ValueError(f"a picture in {layout} needs an even width, "
                         f"not {array.shape[1]}")
    return [rows(array)]


def image_struct(picture: Any, pixels: str) -> Tuple[Any, List[Array]]:
    """Returns the structure, and the arrays that it points into."""
    image = {"pixels": constant("pixels", pixels, choices("pixels"))}
    layout = pixels.lower().partition("_")[0]
    planes = (planar if layout in CHROMA else packed)(picture, layout)
    for field, plane in zip(("data", "uv", "v"), planes):
        image[field] = ffi.cast("void *", plane.__array_interface__["data"][0])
    image["height"] = len(planes[0])
    image["width"] = planes[0].shape[1] // BYTES_PER_PIXEL.get(layout, 1)
    image["stride"] = planes[0].strides[0]
    if layout == "i420":
        image["uv_stride"] = planes[1].strides[0]
    return ffi.new("struct accelq_image *", image), planes


def options_struct(fit: str, order: str, background: int,
                   region: Optional[Sequence[int]]) -> Any:
    if region is not None and (len(region) != 4 or not all(region[2:])):
        raise ValueError("a region is x, y, width and height, and cannot be "
                         f"empty, but this is {region!r}")
    return ffi.new("struct accelq_image_options *", {
        "fit": constant("fit", fit, choices("fit")),
        "order": constant("order", order, choices("pixels")),
        "background": unsigned("background", background),
        "region": [unsigned("each number of a region", number)
                   for number in (() if region is None else region)]})


def placement(at: Any) -> Placement:
    return Placement((at.area.x, at.area.y, at.area.width, at.area.height),
                     at.scale_x, at.scale_y, at.offset_x, at.offset_y)
