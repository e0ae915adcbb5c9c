"""The common solve, of arrays that need no conversion, broadcast, copy or gradient. It takes only
microseconds, so native code runs it, and what follows from its signature is settled here, once."""

from functools import cache, lru_cache, partial
from typing import TypeAlias

from ._core import Factors, Op, Preparation, Shortcut
from ._kinds import Array, Kind, Survey, kind_of
from ._kinds.base import WritableKind, workspace_of
from ._plans import CACHED_PLANS, plan_for
from ._runs import outline_solve

# x, and its outcomes: after a wait their Survey, or None if all is well; without one, info.
Result: TypeAlias = tuple[Array, Survey | Array | None]

_DLPACK_REAL, _DLPACK_COMPLEX = 2, 5
_TYPE_OF_CODE_AND_BITS = {
    (_DLPACK_REAL, 32): "float32",
    (_DLPACK_REAL, 64): "float64",
    (_DLPACK_COMPLEX, 64): "complex64",
    (_DLPACK_COMPLEX, 128): "complex128",
}


def solve(a: Array, b: Array, op: Op, factors: Factors | None, wait: bool) -> Result | None:
    """None if the arguments need the general route, which also says what is wrong with them."""
    kind, shortcut = _shortcut_for(a.__class__, b.__class__)
    return shortcut.solve(a, b, op, factors, wait) if shortcut and kind.are_plain(a, b) else None


@cache
def _shortcut_for(a_class: type, b_class: type) -> tuple[Kind, Shortcut | None]:
    kind = kind_of(a_class)
    if not (isinstance(kind, WritableKind) and a_class is b_class is kind.array_class):
        return kind, None
    prepare = lru_cache(maxsize=CACHED_PLANS)(partial(_prepare, kind))
    return kind, Shortcut(a_class, kind.export, kind.current_stream, prepare)


def _prepare(kind: WritableKind, signature: bytes) -> Preparation | None:
    """The signature is laid out in shortcut.h. It names the caller's thread and current stream."""
    _, _, device, code, bits, a_axes, *sizes = memoryview(signature).cast("q")
    dtype = _TYPE_OF_CODE_AND_BITS.get((code, bits))
    if dtype is None:
        return None
    key, outputs, _, *broadcasts = outline_solve(
        dtype, tuple(sizes[:a_axes]), tuple(sizes[a_axes:])
    )
    if key.is_empty or any(broadcasts):
        return None
    plan = plan_for(kind.queue(device), key)
    new_x, new_info, new_workspace = (
        kind.allocator(device, shape, name) for shape, name, _ in (*outputs, workspace_of(plan))
    )
    batch, _, _ = outputs[-1]
    return Preparation(plan, new_x, new_info, new_workspace, partial(Survey, batch=batch))
