"""The elementwise functions of bfly/utilities.h."""

from collections.abc import Iterable
from math import prod

from ._arguments import gather, result_type
from ._kinds import Kind
from ._rules import COMPLEX_TYPE, REAL_TYPE, Array, Shape, broadcast_shape
from ._tasks import COORD_WIDTH, OFFSET_WIDTH, Request


def sin(x: Array) -> Array:
    """The sine of each real element, within 2 ulps."""
    return _trigonometry("sin", x)[0]


def cos(x: Array) -> Array:
    """The cosine of each real element, within 2 ulps."""
    return _trigonometry("cos", x)[0]


def sincos(x: Array) -> tuple[Array, Array]:
    """(sin(x), cos(x)) in one pass."""
    s, c = _trigonometry("sincos", x)
    return s, c


def conj_mul_div(a: Array, b: Array, c: Array, delta: float = 0.0) -> Array:
    """conj(a) b conj(c) / (|c|^2 + delta), broadcast, with no overflow or underflow on the way."""
    if not delta >= 0:
        raise ValueError(f"delta must be at least 0, not {delta}")
    kind, arrays = gather(a=a, b=b, c=c)
    broadcast_shape(arrays, [tuple(x.shape) for x in arrays.values()])
    dtype = COMPLEX_TYPE[REAL_TYPE[result_type(kind, arrays)]]
    return _apply(kind, Request("conj_mul_div", delta=float(delta)), arrays.values(), dtype)[0]


def hash_coords(coords: Array, offsets: Array | None = None) -> Array:
    """The 60-bit hash, as int64, of each row (batch, x, y, z) of int32 coords.

    With int32 offsets of shape (K, 3), result[k] holds the hashes of the rows moved by offsets[k].
    """
    kind, arrays = (
        gather(coords=coords) if offsets is None else gather(coords=coords, offsets=offsets)
    )
    shape = _rows(kind, "coords", arrays["coords"], COORD_WIDTH)
    if kind.available_type("int64") != "int64":
        raise TypeError(f"hashes are int64, which {kind.name} has switched off: set jax_enable_x64")
    if offsets is None:
        return _apply(kind, Request("hash_coords"), arrays.values(), "int32")[0]
    shape = _rows(kind, "offsets", arrays["offsets"], OFFSET_WIDTH) + shape
    lists = [x.reshape(prod(x.shape)) for x in arrays.values()]
    return kind.result(_apply(kind, Request("hash_offsets"), lists, "int32")[0].reshape(shape))


def _rows(kind: Kind, name: str, x: Array, width: int) -> Shape:
    """The shape of x as an array of int32 rows."""
    if kind.type_of(x) != "int32":
        raise TypeError(f"{name} must be int32, not {kind.type_of(x)}")
    shape = tuple(x.shape)
    if shape[-1:] != (width,):
        raise ValueError(f"{name} must have the shape (..., {width}), not {shape}")
    return shape[:-1]


def _trigonometry(task: str, x: Array) -> list[Array]:
    kind, arrays = gather(x=x)
    dtype = result_type(kind, arrays)
    if dtype != REAL_TYPE[dtype]:
        raise TypeError(f"x must be real, not {dtype}")
    return _apply(kind, Request(task), arrays.values(), dtype)


def _apply(kind: Kind, request: Request, arrays: Iterable[Array], dtype: str) -> list[Array]:
    inputs = tuple([kind.convert(x, dtype) for x in arrays])
    if kind.needs_gradient(inputs):
        raise NotImplementedError(
            "bfly's elementwise functions have no gradients: detach the input, or use torch.no_grad"
        )
    return [kind.result(x) for x in kind.run(request, inputs)]
