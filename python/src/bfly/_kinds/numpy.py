"""NumPy's arrays, and whatever NumPy makes an array of."""

from collections.abc import Callable
from functools import partial

import numpy as np

from .._core import CPU, Queue
from .._plans import queue_for
from .base import Array, Shape, WritableKind

_DLPACK_VERSION = (1, 0)  # the first that carries a read-only array


class NumPy(WritableKind):
    name = "NumPy"
    array_class = np.ndarray

    def adopt(self, name: str, x: object) -> Array:
        return np.asarray(x)

    def device(self, x: Array) -> int:
        return CPU

    def current_stream(self, device: int) -> int:
        return 0

    def queue(self, device: int) -> Queue:
        return queue_for(CPU, 0)

    def convert(self, x: Array, dtype: str) -> Array:
        return x.astype(dtype, copy=False)

    def copy(self, x: Array) -> Array:
        return x.copy(order="C")

    def broadcast(self, x: Array, shape: Shape) -> Array:
        return np.broadcast_to(x, shape)

    def allocator(self, device: int, shape: Shape, dtype: str) -> Callable[[], Array]:
        return partial(np.empty, shape, np.dtype(dtype))

    def full(self, like: Array, shape: Shape, dtype: str, value: int) -> Array:
        return np.full(shape, value, dtype)

    def export(self, x: Array) -> object:
        return x.__dlpack__(max_version=_DLPACK_VERSION)

    def result(self, x: Array) -> Array:
        return x if x.ndim else x[()]


KIND = NumPy()
