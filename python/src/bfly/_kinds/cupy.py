"""CuPy's arrays. CuPy allocates on the current device, so each allocation names its own."""

import cupy
import numpy as np

from .._core import Queue, Survey
from .._plans import queue_for
from .base import Array, Shape, WritableKind, plain_types

_NO_SYNCHRONISATION = -1  # as DLPack's stream


class CuPy(WritableKind):
    name = "CuPy"
    plain_types = plain_types(np.dtype)

    def adopt(self, name: str, x: object) -> Array:
        if not isinstance(x, cupy.ndarray):
            raise TypeError(f"{name} must be an array, not {type(x).__name__}")
        return x

    def device(self, x: Array) -> int:
        return int(x.data.device_id)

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

    def empty(self, like: Array, shape: Shape, dtype: str) -> Array:
        with like.device:
            return cupy.empty(shape, dtype)

    def full(self, like: Array, shape: Shape, dtype: str, value: int) -> Array:
        with like.device:
            return cupy.full(shape, value, dtype)

    def export(self, x: Array) -> object:
        return x.__dlpack__(stream=_NO_SYNCHRONISATION)

    def survey(self, info: Array) -> Survey | None:
        with info.device:
            return super().survey(info)


KIND = CuPy()
