"""The tasks of native/tasks.cpp: what each takes and gives. Every framework goes by this table.

An input is a batch of items, each in its last few axes, and the batches broadcast. So any task can
be mapped over a new leading axis, or split along one.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from . import _core
from ._rules import (
    COMPLEX_TYPE,
    REAL_TYPE,
    Array,
    Shape,
    broadcast_shape,
    matrix_batch,
    system_batch,
)

COORD_WIDTH, OFFSET_WIDTH = 4, 3


class Request(NamedTuple):
    task: str
    trans: str = "N"
    method: str = "auto"
    tolerance: float = 0.0  # 0 for the type's default
    delta: float = 0.0
    details: bool = False
    triangle: str = "both"  # or "lower" or "upper", which stands for a positive definite matrix


def follow_up(request: Request, task: str, trans: str = "N") -> Request:
    """Another task for the same matrices, with the same options and no details."""
    return Request(task, trans, request.method, request.tolerance, 0.0, False, request.triangle)


class Layout(NamedTuple):
    """An array, or an item of one."""

    shape: Shape
    dtype: str
    if_empty: int = 0  # the value of an output's elements if an input has none


class Outline(NamedTuple):
    batch: Shape
    outputs: list[Layout]


_INFO = Layout((), "int32")
_DETAILS = [Layout((), "float32"), Layout((2,), "int32")]  # the error, and a bfly_detail


def record_size(request: Request, device: int, a: Layout) -> int:
    """The bytes of one matrix's stored factors."""
    return _core.record_size(device, _core.Type[a.dtype], int(a.shape[-1]), request.triangle)


def _factor(size_of_record: Callable[[Layout], int], a: Layout) -> list[Layout]:
    return [Layout((size_of_record(a),), "uint8"), _INFO]


def _logdet(_: object, a: Layout, records: Layout) -> list[Layout]:
    return [Layout((), a.dtype, 1), Layout((), REAL_TYPE[a.dtype])]


def _hash_offsets(_: object, coords: Layout, offsets: Layout) -> list[Layout]:
    return [Layout((offsets.shape[0] // OFFSET_WIDTH, coords.shape[0] // COORD_WIDTH), "int64")]


class _Task(NamedTuple):
    types: Sequence[str]  # that it may be run in
    outputs: Callable[..., list[Layout]]  # their items, from record_size and the inputs' items


_ANY, _REAL, _COMPLEX = tuple(REAL_TYPE), tuple(COMPLEX_TYPE), tuple(COMPLEX_TYPE.values())
TASKS = {
    "solve": _Task(_ANY, lambda _, a, b, records=None: [b, _INFO]),
    "inv": _Task(_ANY, lambda _, a: [a, _INFO]),
    "factor": _Task(_ANY, _factor),
    "logdet": _Task(_ANY, _logdet),
    "rcond": _Task(_ANY, lambda _, a, records: [Layout((), REAL_TYPE[a.dtype], 1)]),
    "cholesky": _Task(_ANY, lambda _, a: [a, _INFO]),
    "require_solved": _Task(["int32"], lambda _, info: [info]),
    "sin": _Task(_REAL, lambda _, x: [x]),
    "cos": _Task(_REAL, lambda _, x: [x]),
    "sincos": _Task(_REAL, lambda _, x: [x, x]),
    "conj_mul_div": _Task(_COMPLEX, lambda _, a, b, c: [a]),
    "hash_coords": _Task(["int32"], lambda _, coords: [Layout((), "int64")]),
    "hash_offsets": _Task(["int32"], _hash_offsets),
}
RANKS = {task: _core.ranks(task) for task in TASKS}  # how many axes each input's item has
RECORDS_INPUT = {"solve": 2, "logdet": 1, "rcond": 1}  # where stored factors go, after `a`
IN_PLACE = "cholesky"  # turns its input into its first output, so it is given a copy of a triangle


def split(shape: Shape, rank: int) -> tuple[Shape, Shape]:
    """The batch and the item."""
    axes = max(len(shape) - rank, 0)
    return tuple(shape[:axes]), tuple(shape[axes:])


def outline(request: Request, device: int, inputs: Sequence[Layout]) -> Outline:
    """Raises unless the task can run on such inputs."""
    task, dtype = TASKS[request.task], inputs[0].dtype
    types = ["uint8" if i == RECORDS_INPUT.get(request.task) else dtype for i in range(len(inputs))]
    if dtype not in task.types or [x.dtype for x in inputs] != types:
        raise TypeError(f"{request.task} cannot take {', '.join(x.dtype for x in inputs)}")
    if request.task == "solve":
        system_batch(inputs[0].shape, inputs[1].shape)
    elif task.types is _ANY:
        matrix_batch(inputs[0].shape)
    parts = [split(x.shape, RANKS[request.task][i]) for i, x in enumerate(inputs)]
    batch = broadcast_shape(["the batch"] * len(parts), [batch for batch, _ in parts])
    given = [Layout(parts[i][1], x.dtype) for i, x in enumerate(inputs)]
    items = task.outputs(partial(record_size, request, device), *given)
    items += _DETAILS * request.details
    return Outline(batch, [item._replace(shape=batch + item.shape) for item in items])


def lead_with(
    request: Request,
    inputs: Sequence[Array],
    axes: Sequence[int | None],
    move_axis: Callable[[Array, int, int], Array],
) -> list[Array]:
    """For vmap: the inputs, with the mapped axis, where they have one, first in the batch."""
    mapped = list(zip(inputs, axes, RANKS[request.task], strict=False))
    batch_axes = max(x.ndim - (axis is not None) - rank for x, axis, rank in mapped)
    return [
        x
        if axis is None
        else move_axis(x, axis, 0)[(slice(None), *[None] * (1 + batch_axes + rank - x.ndim))]
        for x, axis, rank in mapped
    ]
