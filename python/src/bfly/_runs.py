"""Each solver as one run of a plan, on arrays of the type `dtype`. Outcomes are left in info."""

from functools import lru_cache
from math import prod

from ._arguments import CACHED_SIGNATURES, REAL_TYPE, Sizes, matrix_sizes, system_sizes
from ._core import Factors, Op, Plan, View
from ._kinds import Array, Kind, Shape
from ._kinds.base import ELEMENTS, MATRICES, Input, Output, Steps
from ._plans import PlanKey, plan_key


def solve(
    kind: Kind, dtype: str, a: Array, b: Array, op: Op, factors: Factors | None
) -> tuple[Array, Array]:
    key, outputs, rank, a_shape, b_shape = outline_solve(dtype, a.shape, b.shape)
    if a_shape:
        a = kind.broadcast(a, a_shape)
    if b_shape:
        b = kind.broadcast(b, b_shape)
    x, info = _run_plan(kind, key, Plan.solve, [(a, MATRICES), (b, rank)], outputs, op, factors)
    return x, info


@lru_cache(maxsize=CACHED_SIGNATURES)
def outline_solve(
    dtype: str, a: Shape, b: Shape
) -> tuple[PlanKey, list[Output], int, Shape | None, Shape | None]:
    """The plan, the outputs, the rank of b, and the shapes that a and b must be broadcast to."""
    sizes = system_sizes(a, b)

    def spread(shape: Shape) -> Shape | None:
        """None if there is an item for every system already, or one that all of them share."""
        return None if prod(shape[:-2]) in (1, sizes.systems) else (*sizes.batch, *shape[-2:])

    rank = len(sizes.columns)
    outputs = [(sizes.batch + sizes.columns, dtype, rank), _info(sizes)]
    return plan_key(dtype, sizes.n, sizes.nrhs, sizes.systems), outputs, rank, spread(a), spread(b)


def inv(kind: Kind, dtype: str, a: Array) -> tuple[Array, Array]:
    sizes = matrix_sizes(a.shape)
    key = plan_key(dtype, sizes.n, sizes.n, sizes.systems)
    outputs = [(tuple(a.shape), dtype, MATRICES), _info(sizes)]
    x, info = _run_plan(kind, key, Plan.invert, [(a, MATRICES)], outputs)
    return x, info


def factor(kind: Kind, dtype: str, a: Array) -> tuple[Factors, Array]:
    sizes = matrix_sizes(a.shape)
    key = plan_key(dtype, sizes.n, sizes.nrhs, sizes.systems)
    factors = Factors(kind.plan_beside(a, key), sizes.systems)
    (info,) = _run_plan(kind, key, Plan.factor, [(a, MATRICES)], [_info(sizes)], factors)
    return factors, info


def slogdet(kind: Kind, dtype: str, a: Array) -> tuple[Array, Array]:
    sizes = matrix_sizes(a.shape)
    real = REAL_TYPE[dtype]
    if sizes.n == 0:  # the empty product
        return kind.full(a, sizes.batch, dtype, 1), kind.full(a, sizes.batch, real, 0)
    key = plan_key(dtype, sizes.n, sizes.nrhs, sizes.systems, pivot=True)
    factors = Factors(kind.plan_beside(a, key), sizes.systems)

    def steps(
        plan: Plan, matrices: View, sign: View, log_abs: View, info: View, *work: View
    ) -> None:
        plan.factor(factors, matrices, info, *work)
        plan.logdet(factors, sign, log_abs)

    outputs = [(sizes.batch, dtype, ELEMENTS), (sizes.batch, real, ELEMENTS), _info(sizes)]
    sign, log_abs, _ = _run_plan(kind, key, steps, [(a, MATRICES)], outputs)
    return sign, log_abs


def _info(sizes: Sizes) -> Output:
    return sizes.batch, "int32", ELEMENTS


def _run_plan(
    kind: Kind,
    key: PlanKey,
    steps: Steps,
    inputs: list[Input],
    outputs: list[Output],
    *options: object,
) -> list[Array]:
    if key.is_empty:
        return kind.zeros(inputs[0][0], outputs)
    return kind.run_plan(key, steps, inputs, outputs, options)
