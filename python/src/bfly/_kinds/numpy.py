"""NumPy's arrays, and whatever NumPy makes an array of."""

from collections.abc import Callable
from functools import partial
from math import prod

import numpy as np

from .._core import CPU
from .._rules import Array, Shape
from .writable import WritableKind

_RECORD_ALIGNMENT = 64  # that stored factors need, and NumPy does not give
_SEQUENCES = (list, tuple)
_NUMBERS = (float, int, complex)


def _aligned_bytes(shape: Shape) -> Array:
    size = prod(shape)
    room = np.empty(size + _RECORD_ALIGNMENT, np.uint8)
    return np.ndarray(shape, np.uint8, room, -room.ctypes.data % _RECORD_ALIGNMENT)


def _refuse_losses(name: str, x: object) -> None:
    """Raises if x means more than its numbers, which are all that numpy.asarray keeps."""
    if isinstance(x, _SEQUENCES):
        for item in x:
            if not isinstance(item, _NUMBERS):
                _refuse_losses(name, item)
    elif isinstance(x, np.ndarray) and np.any(getattr(x, "mask", False)):
        raise TypeError(f"{name} has masked entries: fill them first")
    elif getattr(x, "unit", None) is not None or getattr(x, "units", None) is not None:
        raise TypeError(f"{name} has units, which bfly would drop: pass its values")


class NumPy(WritableKind):
    name = "NumPy"
    array_class = np.ndarray

    def adopt(self, name: str, x: object) -> Array:
        if type(x) is not np.ndarray:
            _refuse_losses(name, x)
        return np.asarray(x)

    def device(self, x: Array) -> int:
        return CPU

    def convert(self, x: Array, dtype: str) -> Array:
        return x.astype(dtype, copy=False)

    def copy(self, x: Array) -> Array:
        return x.copy(order="C")

    def exp(self, x: Array) -> Array:
        return np.exp(x)

    def blank(self, x: Array, info: Array) -> Array:
        return np.where(info.reshape(info.shape + (1,) * (x.ndim - info.ndim)) != 0, np.nan, x)

    def lower_triangle(self, a: Array) -> Array:
        return np.ascontiguousarray(np.tril(a))

    def broadcast(self, x: Array, shape: Shape) -> Array:
        return np.broadcast_to(x, shape)

    def allocator(self, device: int, shape: Shape, dtype: str) -> Callable[[], Array]:
        if dtype == "uint8":
            return partial(_aligned_bytes, shape)
        return partial(np.empty, shape, np.dtype(dtype))

    def result(self, x: Array) -> Array:
        return x if x.ndim else x[()]


KIND = NumPy()
