"""PyTorch's private calls, each of which only saves microseconds. Where a release lacks one, a
public call serves, or every call goes through the operators."""

from collections.abc import Callable
from functools import partial
from math import prod

import torch
from torch.autograd import forward_ad

from .._core import CPU
from .._rules import Array, Shape

try:
    from torch._C import _are_functorch_transforms_active, _is_tracing, _len_torch_dispatch_stack

    _KNOWS_OBSERVERS = hasattr(forward_ad, "_current_level")
except ImportError:
    _KNOWS_OBSERVERS = False

try:
    from torch._C._dynamo.guards import _empty_strided_cuda
except ImportError:
    _empty_strided_cuda = None


def may_be_observed() -> bool:
    """Whether a tracer, a transform, a dispatch mode or forward mode may watch for operators."""
    return bool(
        not _KNOWS_OBSERVERS
        or _are_functorch_transforms_active()
        or _is_tracing()
        or _len_torch_dispatch_stack()
        or forward_ad._current_level >= 0
    )


current_stream: Callable[[int], int] = getattr(
    torch._C,
    "_cuda_getCurrentRawStream",
    lambda device: torch.cuda.current_stream(device).cuda_stream,
)


def allocator(device: int, shape: Shape, dtype: str) -> Callable[[], Array]:
    element = getattr(torch, dtype)
    # The private call takes half the time, but cannot be told a device. Nor does it fill memory for
    # use_deterministic_algorithms, which matters to the unwritten padding of stored factors.
    if (
        device != CPU
        and dtype != "uint8"
        and _empty_strided_cuda
        and torch.cuda.device_count() == 1
    ):
        strides = tuple(prod(shape[axis + 1 :]) for axis in range(len(shape)))
        return partial(_empty_strided_cuda, shape, strides, element)
    place = torch.device("cpu") if device == CPU else torch.device("cuda", device)
    return partial(torch.empty, size=shape, dtype=element, device=place)
