"""CuPy's arrays. CuPy allocates on the current device, so each allocation names its own."""

from collections.abc import Callable
from math import nan

import cupy

from .._rules import Array, Shape
from .writable import WritableKind

_NO_SYNCHRONISATION = -1  # as DLPack's stream


def _export(x: Array) -> object:
    return x.__dlpack__(stream=_NO_SYNCHRONISATION)


class CuPy(WritableKind):
    name = "CuPy"
    array_class = cupy.ndarray
    export = staticmethod(_export)

    def adopt(self, name: str, x: object) -> Array:
        return x

    def device(self, x: Array) -> int:
        return int(x.data.device_id)

    def current_stream(self, device: int) -> int:
        return int(cupy.cuda.get_current_stream(device).ptr)

    def is_capturing(self, device: int) -> bool:
        return bool(cupy.cuda.get_current_stream(device).is_capturing())

    def can_wait_for(self, info: Array) -> bool:
        return not self.is_capturing(self.device(info))

    def convert(self, x: Array, dtype: str) -> Array:
        if x.dtype == dtype:
            return x
        with x.device:
            return x.astype(dtype)

    def copy(self, x: Array) -> Array:
        with x.device:
            return x.copy(order="C")

    def exp(self, x: Array) -> Array:
        return cupy.exp(x)

    def blank(self, x: Array, info: Array) -> Array:
        unsolved = info.reshape(info.shape + (1,) * (x.ndim - info.ndim))
        with x.device:
            return cupy.where(unsolved != 0, x.dtype.type(nan), x)

    def lower_triangle(self, a: Array) -> Array:
        with a.device:
            kept = cupy.tri(*a.shape[-2:], dtype=bool)
            return cupy.ascontiguousarray(cupy.where(kept, a, a.dtype.type(0)))

    def broadcast(self, x: Array, shape: Shape) -> Array:
        return cupy.broadcast_to(x, shape)

    def allocator(self, device: int, shape: Shape, dtype: str) -> Callable[[], Array]:
        def allocate() -> Array:
            with cupy.cuda.Device(device):
                return cupy.empty(shape, dtype)

        return allocate


KIND = CuPy()
