"""The public solvers, which follow numpy.linalg in shapes, broadcasting and type promotion."""

from math import inf, prod
from typing import Any, Literal, NamedTuple, NoReturn, TypeAlias, get_args, overload

from ._arguments import gather, result_type
from ._kinds import Kind, kind_of
from ._outcomes import Details, describe_indefinite, report
from ._rules import Array, matrix_batch, system_batch
from ._tasks import Request, follow_up

Trans: TypeAlias = Literal["N", "T", "C"]
Method: TypeAlias = Literal["auto", "rbt", "pivot", "nopiv"]
Structure: TypeAlias = Literal["gen", "general", "pos", "positive definite"]
Result: TypeAlias = Any  # alone, or in a tuple with the outcomes that are asked for
_CHOICES = {"trans": get_args(Trans), "method": get_args(Method), "assume_a": get_args(Structure)}
_DEFAULTS = {task: Request(task) for task in ("solve", "inv", "factor")}


class SlogdetResult(NamedTuple):
    """det a = sign * exp(logabsdet)."""

    sign: Array
    logabsdet: Array


def solve(
    a: Array,
    b: Array,
    *,
    return_info: bool = False,
    return_details: bool = False,
    method: Method = "auto",
    tolerance: float | None = None,
    strict: bool = False,
    assume_a: Structure = "gen",
    lower: bool = False,
) -> Result:
    """Solves a x = b, for a of shape (..., n, n) and b of shape (n,) or (..., n, nrhs).

    Every answer is checked. A singular, inaccurate or non-finite system raises
    numpy.linalg.LinAlgError, and an ill-conditioned one gives an IllConditionedWarning. In
    compiled or transformed code, all of these come back as NaN instead.

    return_info: returns (x, info), with an Info value for each system, and neither raises for a
        system nor waits for the device.
    return_details: likewise (x, details), a Details. With both, (x, info, details).
    method: the route that each system tries first.
    tolerance: the largest estimated relative error of a solved system.
    strict: waits, and raises for any system that is not solved, also in compiled code.
    assume_a: "pos" takes a to be Hermitian, reads only its upper triangle, and tries Cholesky's
        factorization first. A matrix that is not positive definite is still solved if it can be.
    lower: with "pos", reads the lower triangle instead.
    """
    request = _request("solve", method, tolerance, return_details, assume_a, lower)
    return _run_checked(request, (a, b), return_info, strict)


def inv(
    a: Array,
    *,
    return_info: bool = False,
    return_details: bool = False,
    method: Method = "auto",
    tolerance: float | None = None,
    strict: bool = False,
    assume_a: Structure = "gen",
    lower: bool = False,
) -> Result:
    """Inverts each matrix of a. Options and outcomes are those of solve."""
    request = _request("inv", method, tolerance, return_details, assume_a, lower)
    return _run_checked(request, (a,), return_info, strict)


@overload
def slogdet(a: Array, *, return_info: Literal[False] = False) -> SlogdetResult: ...
@overload
def slogdet(a: Array, *, return_info: Literal[True]) -> tuple[SlogdetResult, Array]: ...
def slogdet(a: Array, *, return_info: bool = False) -> Result:
    """The sign or phase of each determinant, and the logarithm of its modulus: a SlogdetResult.

    It never raises for a matrix. An exactly zero pivot gives 0 and -inf, but rounding can hide one.
    With return_info it returns (result, info), and info flags such a matrix too.
    """
    kind, a = _matrices(a)
    records, info = kind.run(Request("factor", method="pivot"), (kind.detach(a),))
    result = Factorization(a, records, Request("solve", method="pivot")).slogdet()
    return (result, info) if return_info else result


def det(a: Array) -> Array:
    """The determinants, from slogdet."""
    sign, log_abs = slogdet(a)
    return sign * kind_of(sign).exp(log_abs)


def cholesky(a: Array, *, upper: bool = False, return_info: bool = False) -> Result:
    """The lower triangular L with a = L L^H, from the lower triangle of a Hermitian a.

    A matrix that is not positive definite raises numpy.linalg.LinAlgError. In compiled or
    transformed code, it comes back as NaN instead.

    upper: gives U with a = U^H U, from the upper triangle.
    return_info: returns (factor, info), and neither raises nor waits. As in LAPACK, info is 0, or
        the order of the first leading minor that is not positive definite. That factor is NaN.
    """
    kind, a = _matrices(a)
    request = Request("cholesky", triangle="lower")
    x, info = kind.run(request, (a.swapaxes(-1, -2) if upper else a,))
    if return_info or not kind.can_wait_for(info):
        x = kind.blank(x, info)
    elif survey := kind.survey(kind.convert(info[None] != 0, "int32").reshape(info.shape)):
        raise kind.error(describe_indefinite(survey))
    x = x.swapaxes(-1, -2) if upper else x
    return (x, info) if return_info else x


class Factorization:
    """The factors of a batch, with a copy of its matrices to check answers by. See factor."""

    def __init__(self, a: Array, records: Array, request: Request) -> None:
        self._a = a
        self._records = records  # bytes, in the library's private format
        self._request = request  # of a plain solve

    def solve(
        self,
        b: Array,
        trans: Trans = "N",
        *,
        return_info: bool = False,
        return_details: bool = False,
        strict: bool = False,
    ) -> Result:
        """bfly.solve with a ("N"), its transpose ("T") or its conjugate transpose ("C")."""
        request = self._request
        if trans != "N" or return_details:
            _check_choice("trans", trans)
            request = request._replace(trans=trans, details=bool(return_details))
        return _run_checked(request, (self._a, b, self._records), return_info, strict)

    def slogdet(self) -> SlogdetResult:
        """bfly.slogdet of a. Factors made with method="pivot" give the most digits."""
        return SlogdetResult(*self._measure("logdet"))

    def rcond(self) -> Array:
        """Estimates 1 / (||a|| ||inverse of a||) in the 1-norm. A singular matrix gives 0."""
        return self._measure("rcond")[0]

    def _measure(self, task: str) -> list[Array]:
        kind = kind_of(self._a)
        request = follow_up(self._request, task)
        return [kind.result(x) for x in kind.run(request, (self._a, self._records))]

    def __reduce__(self) -> NoReturn:
        raise TypeError("cannot pickle a Factorization, whose bytes fit only this process")


@overload
def factor(
    a: Array,
    *,
    method: Method = ...,
    tolerance: float | None = ...,
    strict: bool = ...,
    assume_a: Structure = ...,
    lower: bool = ...,
) -> Factorization: ...
@overload
def factor(
    a: Array,
    *,
    return_info: bool = ...,
    return_details: bool = ...,
    method: Method = ...,
    tolerance: float | None = ...,
    strict: bool = ...,
    assume_a: Structure = ...,
    lower: bool = ...,
) -> Result: ...
def factor(
    a: Array,
    *,
    return_info: bool = False,
    return_details: bool = False,
    method: Method = "auto",
    tolerance: float | None = None,
    strict: bool = False,
    assume_a: Structure = "gen",
    lower: bool = False,
) -> Result:
    """A Factorization of the matrices of a, as they are now. Options and outcomes are those of
    solve; all that say how to solve also hold for the Factorization's solves."""
    request = _request("factor", method, tolerance, return_details, assume_a, lower)
    results = _run_checked(request, (a,), return_info, strict)
    kind, a = _matrices(a)  # while the device works
    records, *outcomes = results if return_info or return_details else (results,)
    factors = Factorization(kind.copy(a), records, follow_up(request, "solve"))
    return (factors, *outcomes) if outcomes else factors


def _check_choice(name: str, value: object) -> None:
    if not isinstance(value, str) or value not in _CHOICES[name]:
        *most, last = [f'"{choice}"' for choice in _CHOICES[name]]
        raise ValueError(f"{name} must be {', '.join(most)} or {last}, not {value!r}")


def _request(
    task: str, method: str, tolerance: float | None, details: bool, assume_a: str, lower: bool
) -> Request:
    if method == "auto" and tolerance is None and not details and assume_a == "gen":
        return _DEFAULTS[task]
    _check_choice("method", method)
    _check_choice("assume_a", assume_a)
    triangle = "both" if assume_a.startswith("gen") else "lower" if lower else "upper"
    if triangle != "both" and method == "rbt":
        raise ValueError(f'with assume_a="{assume_a}", method must be "auto", "pivot" or "nopiv"')
    if tolerance is not None and not 0 < tolerance < inf:
        raise ValueError(f"tolerance must be a positive number or None, not {tolerance!r}")
    return Request(task, "N", method, float(tolerance or 0), 0.0, bool(details), triangle)


def _run_checked(
    request: Request, inputs: tuple[Array, ...], return_info: bool, strict: bool
) -> Result:
    """The task's result, with the outcomes that are asked for. The others are reported."""
    kind = kind_of(inputs[0])
    asked = return_info or request.details
    results = kind.shortcut(request, inputs, not asked)
    if results and not asked:
        x, survey = results
        if survey:
            report(survey, strict, kind.error)
        return x

    x, info, *details = results or _run_converted(request, *inputs)
    if (strict or not asked) and kind.can_wait_for(info):
        if survey := kind.survey(info):
            report(survey, strict, kind.error)
    elif strict:
        (info,) = kind.run(Request("require_solved"), (info,))
        x = kind.blank(x, info)  # which changes nothing, but makes x depend on the test
    elif not asked and request.task != "factor":  # a solve with the factors will give the NaN
        x = kind.blank(x, info)

    if request.details:
        return (x, info, Details(info, *details)) if return_info else (x, Details(info, *details))
    return (x, info) if return_info else x


def _run_converted(request: Request, a: Array, *more: Array) -> list[Array]:
    """The general route, which also says what is wrong with the arguments."""
    if request.task != "solve":
        kind, a = _matrices(a)
        return kind.run(request, (kind.detach(a) if request.task == "factor" else a,))
    b, *records = more
    kind, arrays = gather(a=a, b=b)
    a, b = arrays.values()
    batch = system_batch(tuple(a.shape), tuple(b.shape))
    dtype = result_type(kind, arrays)
    if records and (dtype != kind.type_of(a) or prod(a.shape[:-2]) not in (1, prod(batch))):
        records = []  # b widens the type or repeats the batch, so they do not fit
    columns = b[:, None] if b.ndim == 1 else b
    x, *outcomes = kind.run(
        request, (kind.convert(a, dtype), kind.convert(columns, dtype), *records)
    )
    return [x[..., 0] if b.ndim == 1 else x, *outcomes]


def _matrices(a: Array) -> tuple[Kind, Array]:
    kind, arrays = gather(a=a)
    matrix_batch(tuple(arrays["a"].shape))  # refuses a shape before anything is copied
    return kind, kind.convert(arrays["a"], result_type(kind, arrays))
