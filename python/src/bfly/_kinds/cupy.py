"""CuPy's arrays. CuPy allocates on the current device, so each allocation names its own."""

from collections.abc import Callable

import cupy

from .._core import Queue
from .._plans import queue_for
from .base import Array, Shape, WritableKind

_NO_SYNCHRONISATION = -1  # as DLPack's stream


class CuPy(WritableKind):
    name = "CuPy"
    array_class = cupy.ndarray

    def adopt(self, name: str, x: object) -> Array:
        if not isinstance(x, cupy.ndarray):
            raise TypeError(f"{name} must be an array, not {type(x).__name__}")
        return x

    def device(self, x: Array) -> int:
        return int(x.data.device_id)

    def current_stream(self, device: int) -> int:
        return int(cupy.cuda.get_current_stream(device).ptr)

    def queue(self, device: int) -> Queue:
        stream = cupy.cuda.get_current_stream(device)
        queue = queue_for(device, stream.ptr)
        queue.stream_owner = stream  # CuPy destroys a stream with its object
        return queue

    def convert(self, x: Array, dtype: str) -> Array:
        if x.dtype == dtype:
            return x
        with x.device:
            return x.astype(dtype)

    def copy(self, x: Array) -> Array:
        with x.device:
            return x.copy(order="C")

    def broadcast(self, x: Array, shape: Shape) -> Array:
        return cupy.broadcast_to(x, shape)

    def allocator(self, device: int, shape: Shape, dtype: str) -> Callable[[], Array]:
        def allocate() -> Array:
            with cupy.cuda.Device(device):
                return cupy.empty(shape, dtype)

        return allocate

    def full(self, like: Array, shape: Shape, dtype: str, value: int) -> Array:
        with like.device:
            return cupy.full(shape, value, dtype)

    def export(self, x: Array) -> object:
        return x.__dlpack__(stream=_NO_SYNCHRONISATION)


KIND = CuPy()
