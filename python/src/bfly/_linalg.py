"""The public solvers, which follow numpy.linalg in shapes, broadcasting and type promotion."""

from importlib import import_module
from types import ModuleType
from typing import Literal, NamedTuple, TypeAlias, overload

from . import _runs, _shortcut
from ._arguments import common_type, gather, matrix_sizes, system_sizes
from ._core import Factors, Op
from ._kinds import Array, Kind
from ._outcomes import report

Trans: TypeAlias = Literal["N", "T", "C"]
_OPS = dict(Op.__members__)


class SlogdetResult(NamedTuple):
    """det a = sign * exp(logabsdet)."""

    sign: Array
    logabsdet: Array


@overload
def solve(a: Array, b: Array, *, return_info: Literal[False] = False) -> Array: ...
@overload
def solve(a: Array, b: Array, *, return_info: Literal[True]) -> tuple[Array, Array]: ...
def solve(a: Array, b: Array, *, return_info: bool = False) -> Array:
    """Solves a x = b, for a of shape (..., n, n) and b of shape (n,) or (..., n, nrhs).

    Every answer is checked. A singular, inaccurate or non-finite system raises
    numpy.linalg.LinAlgError, and an ill-conditioned one gives an IllConditionedWarning.

    With return_info it returns (x, info), where info holds an Info value for each system, and
    neither raises for a system nor waits for the device.
    """
    wait = not return_info
    x, outcomes = _shortcut.solve(a, b, Op.N, None, wait) or _solve(a, b, Op.N, None, wait)
    if return_info:
        return x, outcomes
    report(outcomes)
    return x


@overload
def inv(a: Array, *, return_info: Literal[False] = False) -> Array: ...
@overload
def inv(a: Array, *, return_info: Literal[True]) -> tuple[Array, Array]: ...
def inv(a: Array, *, return_info: bool = False) -> Array:
    """Inverts each matrix of a. Outcomes are reported as by solve."""
    kind, dtype, a = _matrices(a)
    x, info = _solvers(kind, a).inv(kind, dtype, a)
    if return_info:
        return x, info
    report(kind.survey(info))
    return x


def slogdet(a: Array) -> SlogdetResult:
    """The sign or phase of each determinant, and the logarithm of its modulus.

    A singular matrix gives 0 and -inf, and one that holds NaN or Inf gives NaN. Neither raises.
    """
    kind, dtype, a = _matrices(a)
    sign, log_abs = _solvers(kind, a).slogdet(kind, dtype, a)
    return SlogdetResult(kind.result(sign), kind.result(log_abs))


class Factorization:
    """The factors of a batch, with a copy of its matrices to check answers by. See factor."""

    def __init__(self, a: Array, factors: Factors) -> None:
        self._factors = factors  # set first, so freed first: that waits for work that reads a
        self._a = a

    @overload
    def solve(
        self, b: Array, trans: Trans = "N", *, return_info: Literal[False] = False
    ) -> Array: ...
    @overload
    def solve(
        self, b: Array, trans: Trans = "N", *, return_info: Literal[True]
    ) -> tuple[Array, Array]: ...
    def solve(self, b: Array, trans: Trans = "N", *, return_info: bool = False) -> Array:
        """bfly.solve with a ("N"), its transpose ("T") or its conjugate transpose ("C")."""
        if trans not in _OPS:
            raise ValueError(f'trans must be "N", "T" or "C", not {trans!r}')
        arguments = self._a, b, _OPS[trans], self._factors, not return_info
        x, outcomes = _shortcut.solve(*arguments) or _solve(*arguments)
        if return_info:
            return x, outcomes
        report(outcomes)
        return x


@overload
def factor(a: Array, *, return_info: Literal[False] = False) -> Factorization: ...
@overload
def factor(a: Array, *, return_info: Literal[True]) -> tuple[Factorization, Array]: ...
def factor(a: Array, *, return_info: bool = False) -> Factorization | tuple[Factorization, Array]:
    """Factors each matrix of a, as it is now. Outcomes are reported as by solve."""
    kind, dtype, a = _matrices(a)
    a = kind.copy(a)
    factors, info = _runs.factor(kind, dtype, a)
    if return_info:
        return Factorization(a, factors), info
    report(kind.survey(info))
    return Factorization(a, factors)


def _solve(a: Array, b: Array, op: Op, factors: Factors | None, wait: bool) -> _shortcut.Result:
    kind, (a, b) = gather(a=a, b=b)
    sizes = system_sizes(a.shape, b.shape)
    dtype = common_type(kind, a=a.dtype, b=b.dtype)
    promoted, b = kind.convert(a, dtype), kind.convert(b, dtype)
    if factors and (promoted is not a or matrix_sizes(a.shape).systems not in (1, sizes.systems)):
        factors = None  # b widens the type or repeats the batch, so these do not fit
    x, info = _solvers(kind, promoted, b).solve(kind, dtype, promoted, b, op, factors)
    return x, kind.survey(info) if wait else info


def _matrices(a: Array) -> tuple[Kind, str, Array]:
    kind, (a,) = gather(a=a)
    matrix_sizes(a.shape)  # refuses a shape before anything is copied
    dtype = common_type(kind, a=a.dtype)
    return kind, dtype, kind.convert(a, dtype)


def _solvers(kind: Kind, *arrays: Array) -> ModuleType:
    return import_module("._gradients", __package__) if kind.needs_gradient(*arrays) else _runs
