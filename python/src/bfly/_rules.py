"""numpy.linalg's rules for types and shapes. They are plain Python, which compilers can trace, and
they hold for symbolic sizes."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from numpy.linalg import LinAlgError

from ._core import MAX_N

Array: TypeAlias = Any  # of NumPy, PyTorch, CuPy or JAX
Shape: TypeAlias = tuple[int, ...]

MAX_NRHS = 2**31 - 1

# Element types go by NumPy's names.
REAL_TYPE = {
    "float32": "float32",
    "float64": "float64",
    "complex64": "float32",
    "complex128": "float64",
}
COMPLEX_TYPE = {"float32": "complex64", "float64": "complex128"}
_INTEGER_TYPES = {"bool", *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64))}


def common_type(types: Mapping[str, str]) -> str:
    """The type that holds those of all the named arguments. Integers count as float64."""
    real, is_complex = "float32", False
    for argument, name in types.items():
        if name not in REAL_TYPE and name not in _INTEGER_TYPES:
            raise TypeError(
                f"{argument} has the unsupported type {name}; "
                f"bfly takes {', '.join(REAL_TYPE)} and integers"
            )
        if REAL_TYPE.get(name) != "float32":
            real = "float64"
        is_complex = is_complex or name.startswith("complex")
    return COMPLEX_TYPE[real] if is_complex else real


def broadcast_shape(names: Iterable[str], shapes: list[Shape]) -> Shape:
    sizes = [1] * max([len(shape) for shape in shapes])
    for shape in shapes:
        for axis in range(-len(shape), 0):
            if sizes[axis] == 1:
                sizes[axis] = shape[axis]
            elif shape[axis] != 1 and shape[axis] != sizes[axis]:
                listed = [f"{name} {each}" for name, each in zip(names, shapes, strict=False)]
                raise ValueError(f"cannot broadcast {' and '.join(listed)}")
    return tuple(sizes)


def matrix_batch(a: Shape) -> Shape:
    if len(a) < 2 or a[-1] != a[-2]:
        raise LinAlgError(f"a must be a square matrix or a batch of them, but its shape is {a}")
    if a[-1] > MAX_N:
        raise ValueError(f"a has the order {a[-1]}, past the limit of {MAX_N}")
    return a[:-2]


def system_batch(a: Shape, b: Shape) -> Shape:
    """b is one vector if it has one axis, and else a batch of matrices."""
    batch, n = matrix_batch(a), a[-1]
    if not b or b[-2:][0] != n:
        raise ValueError(
            f"a has the shape {a}, so b must have the shape ({n},) or (..., {n}, nrhs), not {b}"
            + ("; for a batch of vectors pass b[..., None]" if b[-1:] == (n,) else "")
        )
    if b[-1] > MAX_NRHS:
        raise ValueError(f"b has {b[-1]} columns, past the limit of {MAX_NRHS}")
    return broadcast_shape(("a's batch", "b's batch"), [batch, b[:-2]])
