"""Each solver as one run of a plan, on arrays of the type `dtype`. Outcomes are left in info."""

from collections.abc import Callable
from math import prod

from ._arguments import REAL_TYPE, Sizes, matrix_sizes, system_sizes
from ._core import Factors, Op, Plan, Queue, View
from ._kinds import Array, Kind
from ._kinds.base import ELEMENTS, MATRICES, Input, Output
from ._plans import PlanKey, plan_for, plan_key


def solve(
    kind: Kind, dtype: str, a: Array, b: Array, op: Op, factors: Factors | None
) -> tuple[Array, Array]:
    sizes = system_sizes(a.shape, b.shape)
    rank = len(sizes.columns)
    x, info = _run_plan(
        kind,
        plan_key(dtype, sizes.n, sizes.nrhs, sizes.systems),
        lambda plan, *views: plan.solve(op, factors, *views),
        [_spread(kind, a, MATRICES, sizes), _spread(kind, b, rank, sizes)],
        [(sizes.batch + sizes.columns, dtype, rank), _info(sizes)],
    )
    return x, info


def inv(kind: Kind, dtype: str, a: Array) -> tuple[Array, Array]:
    sizes = matrix_sizes(a.shape)
    key = plan_key(dtype, sizes.n, sizes.n, sizes.systems)
    outputs = [(tuple(a.shape), dtype, MATRICES), _info(sizes)]
    x, info = _run_plan(kind, key, Plan.invert, [(a, MATRICES)], outputs)
    return x, info


def factor(kind: Kind, dtype: str, a: Array) -> tuple[Factors, Array]:
    sizes = matrix_sizes(a.shape)
    key = plan_key(dtype, sizes.n, sizes.nrhs, sizes.systems)
    factors = Factors(_plan_beside(kind, a, key), sizes.systems)
    (info,) = _run_plan(
        kind,
        key,
        lambda plan, *views: plan.factor(factors, *views),
        [(a, MATRICES)],
        [_info(sizes)],
    )
    return factors, info


def slogdet(kind: Kind, dtype: str, a: Array) -> tuple[Array, Array]:
    sizes = matrix_sizes(a.shape)
    real = REAL_TYPE[dtype]
    if sizes.n == 0:  # the empty product
        return kind.full(a, sizes.batch, dtype, 1), kind.full(a, sizes.batch, real, 0)
    key = plan_key(dtype, sizes.n, sizes.nrhs, sizes.systems, pivot=True)
    factors = Factors(_plan_beside(kind, a, key), sizes.systems)

    def steps(
        plan: Plan, matrices: View, sign: View, log_abs: View, info: View, work: View
    ) -> None:
        plan.factor(factors, matrices, info, work)
        plan.logdet(factors, sign, log_abs)

    outputs = [(sizes.batch, dtype, ELEMENTS), (sizes.batch, real, ELEMENTS), _info(sizes)]
    sign, log_abs, _ = _run_plan(kind, key, steps, [(a, MATRICES)], outputs)
    return sign, log_abs


def _info(sizes: Sizes) -> Output:
    return sizes.batch, "int32", ELEMENTS


def _spread(kind: Kind, x: Array, rank: int, sizes: Sizes) -> Input:
    """x with an item for every system, or with one item, which all of them share."""
    shape = tuple(x.shape)
    if prod(shape[:-rank]) not in (1, sizes.systems):
        x = kind.broadcast(x, sizes.batch + shape[-rank:])
    return x, rank


def _plan_beside(kind: Kind, x: Array, key: PlanKey) -> Plan:
    return plan_for(kind.queue(kind.device(x)), key)


def _run_plan(
    kind: Kind, key: PlanKey, steps: Callable[..., None], inputs: list[Input], outputs: list[Output]
) -> list[Array]:
    """Calls `steps` with a plan and views of the inputs, the outputs and a workspace."""

    def task(queue: Queue, *views: View) -> None:
        steps(plan_for(queue, key), *views)

    workspace = (_plan_beside(kind, inputs[0][0], key).workspace_size,), "uint8", ELEMENTS
    return kind.run(task, inputs, [*outputs, workspace])[:-1]
