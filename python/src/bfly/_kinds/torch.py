"""PyTorch's tensors."""

from functools import partial

import torch
from torch.autograd import forward_ad
from torch.utils.dlpack import to_dlpack

from .._core import CPU, Queue
from .._plans import queue_for
from .base import Array, Shape, WritableKind, plain_types


class PyTorch(WritableKind):
    name = "PyTorch"
    plain_types = plain_types(partial(getattr, torch))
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

    def queue(self, device: int) -> Queue:
        # The handle alone, as PyTorch's compiler asks for it: a Stream object takes microseconds.
        return queue_for(device, 0 if device == CPU else torch._C._cuda_getCurrentRawStream(device))

    def convert(self, x: Array, dtype: str) -> Array:
        target = getattr(torch, dtype)
        return x if x.dtype is target else x.to(target)

    def copy(self, x: Array) -> Array:
        return x.clone(memory_format=torch.contiguous_format)

    def broadcast(self, x: Array, shape: Shape) -> Array:
        return x.expand(shape)

    def empty(self, like: Array, shape: Shape, dtype: str) -> Array:
        return like.new_empty(size=shape, dtype=getattr(torch, dtype))  # named, it parses faster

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


KIND = PyTorch()
