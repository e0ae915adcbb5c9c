"""Checked solvers for batches of small dense systems, on NumPy, PyTorch, CuPy and JAX arrays."""

from ._core import device_count
from ._core import version as _version
from ._kinds import register_operators as _register_operators
from ._linalg import Factorization, SlogdetResult, cholesky, det, factor, inv, slogdet, solve
from ._outcomes import Details, IllConditionedWarning, Info, Route
from ._utilities import conj_mul_div, cos, hash_coords, sin, sincos

_register_operators()

__version__: str = _version()
__all__ = [
    "Details",
    "Factorization",
    "IllConditionedWarning",
    "Info",
    "Route",
    "SlogdetResult",
    "cholesky",
    "conj_mul_div",
    "cos",
    "det",
    "device_count",
    "factor",
    "hash_coords",
    "inv",
    "sin",
    "sincos",
    "slogdet",
    "solve",
]
