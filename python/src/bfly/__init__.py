"""Checked solvers for batches of small dense systems, on NumPy, PyTorch, CuPy and JAX arrays."""

from ._core import device_count
from ._core import version as _version
from ._linalg import Factorization, SlogdetResult, factor, inv, slogdet, solve
from ._outcomes import IllConditionedWarning, Info
from ._utilities import conj_mul_div, cos, hash_coords, sin, sincos

__version__: str = _version()
__all__ = [
    "Factorization",
    "IllConditionedWarning",
    "Info",
    "SlogdetResult",
    "conj_mul_div",
    "cos",
    "device_count",
    "factor",
    "hash_coords",
    "inv",
    "sin",
    "sincos",
    "slogdet",
    "solve",
]
