"""PyTorch's tensors. A plain eager call takes the shortcut, and all others are operators."""

from collections.abc import Sequence
from math import nan

import numpy as np
import torch
from torch.compiler import is_dynamo_compiling
from torch.fx.experimental.proxy_tensor import get_proxy_mode
from torch.overrides import has_torch_function
from torch.utils.dlpack import to_dlpack

from .._core import CPU
from .._rules import Array, Shape
from .._tasks import Request
from . import torch_operators, torch_private
from .torch_private import may_be_observed
from .writable import WritableKind


class LinAlgError(np.linalg.LinAlgError, torch.linalg.LinAlgError):
    """Caught as NumPy's error and as PyTorch's, which is a RuntimeError."""


def _is_plain(inputs: tuple[Array, ...]) -> bool:
    """Whether their values are those in memory, and nothing needs to see an operator."""
    if is_dynamo_compiling():
        return False
    for x in inputs:
        if (
            type(x) is not torch.Tensor
            or (x.requires_grad and torch.is_grad_enabled())
            or x.is_conj()
            or x.is_neg()
        ):
            return False
    return not (may_be_observed() or has_torch_function(inputs))


class PyTorch(WritableKind):
    name = "PyTorch"
    error = LinAlgError
    array_class = torch.Tensor
    export = staticmethod(to_dlpack)
    allocator = staticmethod(torch_private.allocator)
    current_stream = staticmethod(torch_private.current_stream)  # type: ignore[assignment]

    def adopt(self, name: str, x: Array) -> Array:
        if x.layout is not torch.strided or x.is_nested:
            raise TypeError(f"{name} must be a dense tensor")
        place = x.device.type
        if place not in ("cpu", "cuda"):
            raise ValueError(f"{name} is on {x.device}; bfly runs on the CPU and on CUDA devices")
        if x.dtype in (torch.float16, torch.bfloat16) and torch.is_autocast_enabled(place):
            return x.float()
        return x

    def device(self, x: Array) -> int:
        return int(x.device.index) if x.is_cuda else CPU

    def is_capturing(self, device: int) -> bool:
        with torch.cuda.device(device):
            return bool(torch.cuda.is_current_stream_capturing())

    def shortcut(
        self, request: Request, inputs: tuple[Array, ...], wait: bool
    ) -> list[Array] | None:
        if request.details or not _is_plain(inputs):
            return None
        return self._runner.run(request, inputs, wait)

    def run(self, request: Request, inputs: tuple[Array, ...]) -> list[Array]:
        if _is_plain(inputs):
            return super().run(request, inputs)
        return torch_operators.call(request, inputs)

    def can_wait_for(self, info: Array) -> bool:
        return not (
            torch.compiler.is_compiling()
            or torch.jit.is_tracing()
            or get_proxy_mode()
            or type(info) is not torch.Tensor  # such as a fake one
            or torch.func.debug_unwrap(info) is not info
            or (info.is_cuda and self.is_capturing(info.device.index))
        )

    def blank(self, x: Array, info: Array) -> Array:
        solved = (info == 0)[(..., *[None] * (x.ndim - info.ndim))]
        return x * (solved if x.dtype == torch.uint8 else torch.where(solved, 1.0, nan).float())

    def convert(self, x: Array, dtype: str) -> Array:
        target = getattr(torch, dtype)
        return x if x.dtype == target else x.to(target)

    def copy(self, x: Array) -> Array:
        return x.clone(memory_format=torch.contiguous_format)

    def exp(self, x: Array) -> Array:
        return x.exp()

    def lower_triangle(self, a: Array) -> Array:
        return a.tril().contiguous()

    def broadcast(self, x: Array, shape: Shape) -> Array:
        return x.expand(shape)

    def type_of(self, x: Array) -> str:
        return str(x.dtype).removeprefix("torch.")

    def reinterpret(self, x: Array, dtype: str) -> Array:
        return x.view(getattr(torch, dtype))

    def detach(self, x: Array) -> Array:
        return x.detach()

    def needs_gradient(self, arrays: Sequence[Array]) -> bool:
        return torch.is_grad_enabled() and any([x.requires_grad for x in arrays])


KIND = PyTorch()
torch_operators.define(KIND)
