"""How a task runs on arrays that can be written: outputs, copies and workspaces come from the
framework's allocator, and the work goes on its current stream."""

from abc import abstractmethod
from collections.abc import Callable
from functools import lru_cache
from math import prod

from .. import _core
from .._outcomes import Survey
from .._rules import Array, Shape
from .._tasks import IN_PLACE, RANKS, Layout, Request, outline, split
from .base import Kind

CACHED_SIGNATURES = 1024

_TYPE_OF_DLPACK_CODE_AND_BITS = {
    (0, 32): "int32",
    (1, 8): "uint8",
    (2, 32): "float32",
    (2, 64): "float64",
    (5, 64): "complex64",
    (5, 128): "complex128",
}


def _serves(shape: Shape, rank: int, batch: Shape) -> bool:
    """Whether an input has an item for every system, or one that all of them can share."""
    items = prod(split(shape, rank)[0])
    return items == prod(batch) or (items == 1 and rank > 0)


class WritableKind(Kind):
    array_class: type
    # Makes a DLPack capsule without touching any stream. None if __dlpack__() does that.
    export: Callable[[Array], object] | None = None

    def __init__(self) -> None:
        self._runner = _core.Runner(self, lru_cache(maxsize=CACHED_SIGNATURES)(self._prepare))

    @abstractmethod
    def allocator(self, device: int, shape: Shape, dtype: str) -> Callable[[], Array]:
        """What makes a new array, packed by rows, each time that it is called."""

    @abstractmethod
    def broadcast(self, x: Array, shape: Shape) -> Array: ...

    @abstractmethod
    def lower_triangle(self, a: Array) -> Array:
        """A new array, packed by rows, with zeros above the diagonal."""

    def current_stream(self, device: int) -> int:
        """The handle of the caller's stream on a CUDA device."""
        return 0

    def is_capturing(self, device: int) -> bool:
        """Whether that stream is recording a CUDA graph."""
        return False

    def new_bytes(self, device: int, size: int) -> Array:
        return self.allocator(device, (size,), "uint8")()

    def shortcut(
        self, request: Request, inputs: tuple[Array, ...], wait: bool
    ) -> list[Array] | None:
        for x in inputs:
            if type(x) is not self.array_class:
                return None
        return None if request.details else self._runner.run(request, inputs, wait)

    def run(self, request: Request, inputs: tuple[Array, ...]) -> list[Array]:
        if request.task == IN_PLACE:
            inputs = (self.lower_triangle(inputs[0]),)
        try:
            outputs = self._runner.run(request, inputs, False) or self._run_fitted(request, inputs)
        except _core.Unsolved as unsolved:
            raise self.error(str(unsolved)) from None
        return self.unpack(request, outputs)

    def survey(self, info: Array) -> Survey | None:
        return None if 0 in info.shape else self._runner.survey(info, tuple(info.shape))

    def _run_fitted(self, request: Request, inputs: tuple[Array, ...]) -> list[Array]:
        """For inputs that are empty, need a broadcast, or are beyond DLPack."""
        device = self.device(inputs[0])
        batch, layouts = outline(request, device, self.layouts(inputs))
        if any(0 in x.shape for x in inputs):
            outputs = [self.allocator(device, shape, dtype)() for shape, dtype, _ in layouts]
            for output, layout in zip(outputs, layouts, strict=True):
                output[...] = layout.if_empty
            return outputs
        fitted = []
        for x, rank in zip(inputs, RANKS[request.task], strict=False):
            if not _serves(x.shape, rank, batch):
                x = self.broadcast(x, batch + split(x.shape, rank)[1])
            fitted.append(x if self._runner.takes(x, rank) else self.copy(x))
        results = self._runner.run(request, tuple(fitted), False)
        if results is None:
            raise ValueError(f"bfly cannot reach these {self.name} arrays' memory on one device")
        return results

    def _prepare(self, request: Request, signature: bytes) -> _core.Preparation | None:
        """The signature is laid out in runner.cpp."""
        device, *words = memoryview(signature).cast("q")
        inputs = []
        while words:
            code, bits, axes, *words = words
            dtype = _TYPE_OF_DLPACK_CODE_AND_BITS.get((code, bits), "another type")
            inputs.append(Layout(tuple(words[:axes]), dtype))
            del words[:axes]
        try:
            batch, outputs = outline(request, device, inputs)
        except (TypeError, ValueError):  # the general route converts them, or says what is wrong
            return None
        ranked = zip(inputs, RANKS[request.task], strict=False)
        if not all(0 not in x.shape and _serves(x.shape, rank, batch) for x, rank in ranked):
            return None
        task, trans, method, tolerance, delta, _, triangle = request
        allocators = [self.allocator(device, shape, dtype) for shape, dtype, _ in outputs]
        return _core.Preparation(
            _core.Request(task, trans, method, tolerance, delta, triangle),
            [None, *allocators[1:]] if task == IN_PLACE else allocators,
            batch,
        )
