"""PyTorch's tensors."""

from collections.abc import Callable
from functools import lru_cache, partial
from math import prod

import torch
from torch.autograd import forward_ad
from torch.utils.dlpack import to_dlpack

from .._core import CPU, Queue
from .._plans import queue_for
from .base import Array, Shape, WritableKind

CACHED_ALLOCATORS = 1024


@lru_cache(maxsize=CACHED_ALLOCATORS)
def _allocator(device: int, shape: Shape, dtype: str) -> Callable[[], Array]:
    element = getattr(torch, dtype)
    if device == CPU or torch.cuda.device_count() > 1:
        place = torch.device("cpu") if device == CPU else torch.device("cuda", device)
        return partial(torch.empty, size=shape, dtype=element, device=place)
    # What PyTorch's compiler calls takes half the time, but cannot be told a device.
    strides = tuple(prod(shape[axis + 1 :]) for axis in range(len(shape)))
    return partial(torch._C._dynamo.guards._empty_strided_cuda, shape, strides, element)


class PyTorch(WritableKind):
    name = "PyTorch"
    array_class = torch.Tensor
    device = staticmethod(torch.Tensor.get_device)
    export = staticmethod(to_dlpack)

    def adopt(self, name: str, x: Array) -> Array:
        if not isinstance(x, torch.Tensor) or x.layout is not torch.strided:
            raise TypeError(f"{name} must be a dense tensor")
        if not (x.is_cuda or x.is_cpu):
            raise ValueError(f"{name} is on {x.device}; bfly runs on the CPU and on CUDA devices")
        if forward_ad._current_level >= 0 and forward_ad.unpack_dual(x).tangent is not None:
            raise NotImplementedError(f"{name} has a tangent; bfly has no forward-mode derivatives")
        return x

    def current_stream(self, device: int) -> int:
        # The handle alone, as PyTorch's compiler asks for it: a Stream object takes microseconds.
        return torch._C._cuda_getCurrentRawStream(device)  # type: ignore[no-any-return]

    def queue(self, device: int) -> Queue:
        return queue_for(device, 0 if device == CPU else self.current_stream(device))

    def convert(self, x: Array, dtype: str) -> Array:
        target = getattr(torch, dtype)
        return x if x.dtype is target else x.to(target)

    def copy(self, x: Array) -> Array:
        return x.clone(memory_format=torch.contiguous_format)

    def broadcast(self, x: Array, shape: Shape) -> Array:
        return x.expand(shape)

    def allocator(self, device: int, shape: Shape, dtype: str) -> Callable[[], Array]:
        return _allocator(device, tuple(shape), dtype)

    def full(self, like: Array, shape: Shape, dtype: str, value: int) -> Array:
        return like.new_full(shape, value, dtype=getattr(torch, dtype))

    def is_lazy(self, x: Array) -> bool:
        return x.is_conj() or x.is_neg()  # type: ignore[no-any-return]

    def type_name(self, dtype: object) -> str:
        return str(dtype).removeprefix("torch.")

    def needs_gradient(self, *arrays: Array) -> bool:
        for x in arrays:
            if x.requires_grad:
                return bool(torch.is_grad_enabled())
        return False

    def are_plain(self, a: Array, b: Array) -> bool:
        return not (
            a.is_conj()
            or b.is_conj()
            or a.is_neg()
            or b.is_neg()
            or ((a.requires_grad or b.requires_grad) and torch.is_grad_enabled())
            or forward_ad._current_level >= 0
        )


KIND = PyTorch()
