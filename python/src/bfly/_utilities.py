"""The elementwise functions of bfly/utilities.h."""

from collections.abc import Sequence

from . import _core
from ._arguments import COMPLEX_TYPE, REAL_TYPE, broadcast_shape, common_type, gather
from ._kinds import Array, Kind, Shape
from ._kinds.base import ELEMENTS, Task

COORD_WIDTH, OFFSET_WIDTH = 4, 3


def sin(x: Array) -> Array:
    """The sine of each real element, within 2 ulps."""
    return _trigonometry(_core.sin, x, results=1)[0]


def cos(x: Array) -> Array:
    """The cosine of each real element, within 2 ulps."""
    return _trigonometry(_core.cos, x, results=1)[0]


def sincos(x: Array) -> tuple[Array, Array]:
    """(sin(x), cos(x)) in one pass."""
    s, c = _trigonometry(_core.sincos, x, results=2)
    return s, c


def conj_mul_div(a: Array, b: Array, c: Array, delta: float = 0.0) -> Array:
    """conj(a) b conj(c) / (|c|^2 + delta), broadcast, with no overflow or underflow on the way."""
    if not delta >= 0:
        raise ValueError(f"delta must be at least 0, not {delta}")
    kind, arrays = gather(a=a, b=b, c=c)
    a, b, c = arrays
    shape = broadcast_shape(a=a.shape, b=b.shape, c=c.shape)
    dtype = COMPLEX_TYPE[REAL_TYPE[common_type(kind, a=a.dtype, b=b.dtype, c=c.dtype)]]
    inputs = [kind.broadcast(kind.convert(x, dtype), shape) for x in arrays]

    def task(queue: _core.Queue, *views: _core.View) -> None:
        _core.conj_mul_div(queue, float(delta), *views)

    return _apply(kind, task, inputs, shape, dtype)[0]


def hash_coords(coords: Array, offsets: Array | None = None) -> Array:
    """The 60-bit hash, as int64, of each row (batch, x, y, z) of int32 coords.

    With int32 offsets of shape (K, 3), result[k] holds the hashes of the rows moved by offsets[k].
    """
    if offsets is None:
        kind, arrays = gather(coords=coords)
        shape = _rows(kind, "coords", arrays[0], COORD_WIDTH)
        task: Task = _core.hash_coords
    else:
        kind, arrays = gather(coords=coords, offsets=offsets)
        shape = _rows(kind, "offsets", arrays[1], OFFSET_WIDTH)
        shape += _rows(kind, "coords", arrays[0], COORD_WIDTH)
        task = _core.hash_coords_offsets
    if kind.available_type("int64") != "int64":
        raise TypeError(f"hashes are int64, which {kind.name} has switched off: set jax_enable_x64")
    return _apply(kind, task, [kind.convert(x, "int32") for x in arrays], shape, "int64")[0]


def _rows(kind: Kind, name: str, x: Array, width: int) -> Shape:
    """The shape of x as an array of int32 rows."""
    if kind.type_name(x.dtype) != "int32":
        raise TypeError(f"{name} must be int32, not {kind.type_name(x.dtype)}")
    shape = tuple(x.shape)
    if shape[-1:] != (width,):
        raise ValueError(f"{name} must have the shape (..., {width}), not {shape}")
    return shape[:-1]


def _trigonometry(task: Task, x: Array, results: int) -> list[Array]:
    kind, (x,) = gather(x=x)
    dtype = common_type(kind, x=x.dtype)
    if dtype != REAL_TYPE[dtype]:
        raise TypeError(f"x must be real, not {dtype}")
    return _apply(kind, task, [kind.convert(x, dtype)], tuple(x.shape), dtype, results)


def _apply(
    kind: Kind, task: Task, arrays: Sequence[Array], shape: Shape, dtype: str, results: int = 1
) -> list[Array]:
    if kind.needs_gradient(*arrays):
        raise NotImplementedError(
            "bfly's elementwise functions have no gradients: detach the input, or use torch.no_grad"
        )
    outputs = [(shape, dtype, ELEMENTS)] * results
    if 0 in shape:
        return kind.zeros(arrays[0], outputs)
    inputs = [(x, ELEMENTS) for x in arrays]
    return [kind.result(x) for x in kind.run(task, inputs, outputs)]
