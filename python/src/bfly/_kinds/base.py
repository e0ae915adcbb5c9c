"""What bfly needs from a kind of array, and how a task runs on arrays that can be written."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from .._core import Plan, Queue, Tally, View
from .._plans import PlanKey, plan_for

Array: TypeAlias = Any  # of NumPy, PyTorch, CuPy or JAX
Shape: TypeAlias = tuple[int, ...]

# A rank is how many of the last axes hold one item: 2 for matrices, 1 for columns, and 0 for
# packed elements. Element types go by NumPy's names.
MATRICES, ELEMENTS = 2, 0
Input: TypeAlias = tuple[Array, int]  # array, rank
Output: TypeAlias = tuple[Shape, str, int]  # shape, element type, rank
Task: TypeAlias = Callable[..., None]  # of a queue, then a view of each input and each output
Steps: TypeAlias = Callable[..., object]  # of a plan, options, those views and any workspace


class Survey(NamedTuple):
    """The outcomes of a batch in which some system was not solved."""

    tally: Tally
    batch: Shape


def workspace_of(plan: Plan) -> Output:
    return (plan.workspace_size,), "uint8", ELEMENTS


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
    def run(self, task: Task, inputs: Sequence[Input], outputs: Sequence[Output]) -> list[Array]:
        """Has `task` fill new arrays, in the order of the caller's stream, and returns them.

        No input is empty.
        """

    @abstractmethod
    def survey(self, info: Array) -> Survey | None:
        """Waits for info. None if every system was solved."""

    def run_plan(
        self,
        key: PlanKey,
        steps: Steps,
        inputs: Sequence[Input],
        outputs: Sequence[Output],
        options: tuple[object, ...],
    ) -> list[Array]:
        """`run`, for steps that need a plan and a workspace."""

        def task(queue: Queue, *views: View) -> None:
            steps(plan_for(queue, key), *options, *views)

        workspace = workspace_of(self.plan_beside(inputs[0][0], key))
        return self.run(task, inputs, [*outputs, workspace])[:-1]

    def plan_beside(self, x: Array, key: PlanKey) -> Plan:
        return plan_for(self.queue(self.device(x)), key)

    def zeros(self, like: Array, outputs: Sequence[Output]) -> list[Array]:
        """The outputs for an empty input, which leaves nothing to run."""
        return [self.full(like, shape, dtype, 0) for shape, dtype, _ in outputs]

    def type_name(self, dtype: object) -> str:
        return np.dtype(dtype).name  # type: ignore[call-overload, no-any-return]

    def available_type(self, dtype: str) -> str:
        """What stands for `dtype` in a framework that is set to go without it."""
        return dtype

    def result(self, x: Array) -> Array:
        """x as the framework's own functions would return it."""
        return x

    def needs_gradient(self, *arrays: Array) -> bool:
        return False

    def are_plain(self, a: Array, b: Array) -> bool:
        """Whether their values are those in memory, and no derivative is wanted."""
        return True


class WritableKind(Kind):
    """Outputs, copies and workspaces come from the framework's allocator, on its current stream.

    They may therefore be dropped while the device still uses them: whatever gets their memory next
    is queued behind that work.
    """

    array_class: type

    @abstractmethod
    def allocator(self, device: int, shape: Shape, dtype: str) -> Callable[[], Array]:
        """What makes a new array, packed by rows, each time that it is called."""

    @abstractmethod
    def export(self, x: Array) -> object:
        """A DLPack capsule, made without touching any stream. BufferError asks for a copy."""

    @abstractmethod
    def current_stream(self, device: int) -> int:
        """The handle of the stream that `queue` uses on a CUDA device."""

    def is_lazy(self, x: Array) -> bool:
        """Whether the values of x differ from its memory, which is all that DLPack carries."""
        return False

    def survey(self, info: Array) -> Survey | None:
        if 0 in info.shape:
            return None
        tally = self.queue(self.device(info)).tally(View(self.export(info), ELEMENTS))
        return Survey(tally, info.shape) if tally else None

    def run(self, task: Task, inputs: Sequence[Input], outputs: Sequence[Output]) -> list[Array]:
        views, results = self._views(inputs, outputs)
        task(self.queue(self.device(inputs[0][0])), *views)
        return results

    def run_plan(
        self,
        key: PlanKey,
        steps: Steps,
        inputs: Sequence[Input],
        outputs: Sequence[Output],
        options: tuple[object, ...],
    ) -> list[Array]:
        plan = self.plan_beside(inputs[0][0], key)
        views, results = self._views(
            inputs, outputs if plan.fits_queue(waits=False) else [*outputs, workspace_of(plan)]
        )
        steps(plan, *options, *views)
        return results[: len(outputs)]

    def _views(
        self, inputs: Sequence[Input], outputs: Sequence[Output]
    ) -> tuple[list[View], list[Array]]:
        """A view of each input and of each new output, and those outputs."""
        export = self.export
        views, results = [], []
        for x, rank in inputs:
            try:
                views.append(View(export(self.copy(x) if self.is_lazy(x) else x), rank))
            except BufferError:
                views.append(View(export(self.copy(x)), rank))
        device = self.device(inputs[0][0])
        for shape, dtype, rank in outputs:
            result = self.allocator(device, shape, dtype)()
            results.append(result)
            views.append(View(export(result), rank))
        return views, results
