"""The rules for arguments: one kind, one device, and numpy.linalg's types and shapes."""

from functools import lru_cache
from math import prod
from typing import NamedTuple

import numpy as np
from numpy.linalg import LinAlgError

from ._core import CPU, MAX_N
from ._kinds import Array, Kind, Shape, kind_of

CACHED_SIGNATURES = 1024
MAX_NRHS = np.iinfo(np.intc).max
REAL_TYPE = {
    "float32": "float32",
    "float64": "float64",
    "complex64": "float32",
    "complex128": "float64",
}
COMPLEX_TYPE = {"float32": "complex64", "float64": "complex128"}
_INTEGER_TYPES = {"bool", *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64))}


def gather(**arguments: object) -> tuple[Kind, list[Array]]:
    """The arguments as arrays, which must be of one kind and on one device."""
    named = iter(arguments.items())
    first, x = next(named)
    kind = kind_of(type(x))  # type: ignore[arg-type]
    arrays = [kind.adopt(first, x)]
    for name, x in named:
        other = kind_of(type(x))  # type: ignore[arg-type]
        if other is not kind:
            raise TypeError(f"{first} is a {kind.name} array but {name} is a {other.name} array")
        array = kind.adopt(name, x)
        if kind.device(array) != kind.device(arrays[0]):
            raise ValueError(
                f"{first} is on {_place(kind, arrays[0])} but {name} is on {_place(kind, array)}"
            )
        arrays.append(array)
    return kind, arrays


def _place(kind: Kind, x: Array) -> str:
    return "the CPU" if kind.device(x) == CPU else f"CUDA device {kind.device(x)}"


def common_type(kind: Kind, **dtypes: object) -> str:
    """The type that numpy.linalg would give the result: integers count as float64."""
    return kind.available_type(_promote(kind, **dtypes))


@lru_cache(maxsize=CACHED_SIGNATURES)
def _promote(kind: Kind, **dtypes: object) -> str:
    names = []
    for argument, dtype in dtypes.items():
        name = kind.type_name(dtype)
        if name not in REAL_TYPE and name not in _INTEGER_TYPES:
            raise TypeError(
                f"{argument} has the unsupported type {name}; "
                f"bfly takes {', '.join(REAL_TYPE)} and integers"
            )
        names.append("float64" if name in _INTEGER_TYPES else name)
    return np.result_type(*names).name


def broadcast_shape(**shapes: Shape) -> Shape:
    try:
        return np.broadcast_shapes(*shapes.values())
    except ValueError:
        listed = " and ".join(f"{name} {tuple(shape)}" for name, shape in shapes.items())
        raise ValueError(f"cannot broadcast {listed}") from None


class Sizes(NamedTuple):
    """A batch of systems. `columns` is the shape of one right-hand side: (n,) or (n, nrhs)."""

    batch: Shape
    systems: int
    n: int
    nrhs: int
    columns: Shape


@lru_cache(maxsize=CACHED_SIGNATURES)
def matrix_sizes(a: Shape) -> Sizes:
    a = tuple(a)
    if len(a) < 2 or a[-1] != a[-2]:
        raise LinAlgError(f"a must be a square matrix or a batch of them, but its shape is {a}")
    if a[-1] > MAX_N:
        raise ValueError(f"a has the order {a[-1]}, past the limit of {MAX_N}")
    return Sizes(a[:-2], prod(a[:-2]), a[-1], 1, a[-1:])


@lru_cache(maxsize=CACHED_SIGNATURES)
def system_sizes(a: Shape, b: Shape) -> Sizes:
    """b is one vector if it has one axis, and else a batch of matrices."""
    n = matrix_sizes(a).n
    a, b = tuple(a), tuple(b)
    if b[-2:][:1] != (n,):
        raise ValueError(
            f"a has the shape {a}, so b must have the shape ({n},) or (..., {n}, nrhs), not {b}"
            + ("; for a batch of vectors pass b[..., None]" if b[-1:] == (n,) else "")
        )
    if b[-1] > MAX_NRHS:
        raise ValueError(f"b has {b[-1]} columns, past the limit of {MAX_NRHS}")
    batch = broadcast_shape(**{"a's batch": a[:-2], "b's batch": b[:-2]})
    return Sizes(batch, prod(batch), n, prod(b[-2:][1:]), b[-2:])
