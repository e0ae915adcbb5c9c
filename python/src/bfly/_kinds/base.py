"""What bfly needs from a kind of array, and how a task runs on arrays that can be written."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from math import prod
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._core import Queue, View, any_flagged

Array: TypeAlias = Any  # of NumPy, PyTorch, CuPy or JAX
Shape: TypeAlias = tuple[int, ...]

# A rank is how many of the last axes hold one item: 2 for matrices, 1 for columns, and 0 for
# packed elements. Element types go by NumPy's names.
MATRICES, ELEMENTS = 2, 0
Input: TypeAlias = tuple[Array, int]  # array, rank
Output: TypeAlias = tuple[Shape, str, int]  # shape, element type, rank
Task: TypeAlias = Callable[..., None]  # of a queue, then a view of each input and each output

_MOST_OUTCOMES_FETCHED = 1 << 14  # past this, the framework searches them where they lie


class Kind(ABC):
    name: str

    @abstractmethod
    def adopt(self, name: str, x: object) -> Array:
        """The argument `name` as an array, or an error that says why bfly cannot take it."""

    @abstractmethod
    def device(self, x: Array) -> int:
        """The CUDA device that holds x, or -1."""

    @abstractmethod
    def queue(self, device: int) -> Queue:
        """A queue on the caller's current stream."""

    @abstractmethod
    def convert(self, x: Array, dtype: str) -> Array:
        """x with its values stored as `dtype`; x itself if they are."""

    @abstractmethod
    def copy(self, x: Array) -> Array:
        """The values of x, packed by rows, where no write to x reaches them."""

    @abstractmethod
    def broadcast(self, x: Array, shape: Shape) -> Array: ...

    @abstractmethod
    def full(self, like: Array, shape: Shape, dtype: str, value: int) -> Array:
        """A new array on the device of `like`."""

    @abstractmethod
    def execute(
        self, task: Task, inputs: Sequence[Input], outputs: Sequence[Output]
    ) -> list[Array]:
        """`run`, for inputs that are not empty."""

    def run(self, task: Task, inputs: Sequence[Input], outputs: Sequence[Output]) -> list[Array]:
        """Has `task` fill new arrays, in the order of the caller's stream, and returns them.

        An empty input leaves nothing to do, and the outputs are zero.
        """
        for x, _ in inputs:
            if 0 in x.shape:
                return [self.full(x, shape, dtype, 0) for shape, dtype, _ in outputs]
        return self.execute(task, inputs, outputs)

    def type_name(self, dtype: object) -> str:
        return np.dtype(dtype).name  # type: ignore[call-overload, no-any-return]

    def available_type(self, dtype: str) -> str:
        """What stands for `dtype` in a framework that is set to go without it."""
        return dtype

    def any_flagged(self, info: Array) -> bool:
        """Waits for info, and says whether any outcome is not 0."""
        return bool(info.any())

    def to_numpy(self, x: Array) -> NDArray[Any]:
        return np.asarray(x)

    def result(self, x: Array) -> Array:
        """x as the framework's own functions would return it."""
        return x

    def needs_gradient(self, *arrays: Array) -> bool:
        return False


class WritableKind(Kind):
    """Outputs, copies and workspaces come from the framework's allocator, on its current stream.

    They may therefore be dropped while the device still uses them: whatever gets their memory next
    is queued behind that work.
    """

    @abstractmethod
    def empty(self, like: Array, shape: Shape, dtype: str) -> Array: ...

    @abstractmethod
    def export(self, x: Array) -> object:
        """A DLPack capsule, made without touching any stream. BufferError asks for a copy."""

    def any_flagged(self, info: Array) -> bool:
        if 0 < prod(info.shape) <= _MOST_OUTCOMES_FETCHED:
            return any_flagged(self.queue(self.device(info)), View(self.export(info), ELEMENTS))
        return super().any_flagged(info)

    def execute(
        self, task: Task, inputs: Sequence[Input], outputs: Sequence[Output]
    ) -> list[Array]:
        like = inputs[0][0]
        queue = self.queue(self.device(like))
        views, results = [], []
        for x, rank in inputs:
            try:
                views.append(View(self.export(x), rank))
            except BufferError:
                views.append(View(self.export(self.copy(x)), rank))
        for shape, dtype, rank in outputs:
            result = self.empty(like, shape, dtype)
            results.append(result)
            views.append(View(self.export(result), rank))
        task(queue, *views)
        return results
