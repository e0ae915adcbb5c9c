"""The tasks' directional derivatives, for PyTorch and JAX alike. They are made of differentiable
steps, so higher derivatives work. Their solves neither wait nor raise."""

from collections.abc import Callable, Sequence
from typing import NoReturn, TypeAlias

from ._rules import Array
from ._tasks import Request

Run: TypeAlias = Callable[[Request, Sequence[Array]], Sequence[Array]]


def refuse(request: Request) -> NoReturn:
    raise NotImplementedError(
        f"bfly has no gradients for {request.task}: detach its input, or use stop_gradient"
    )


def apply_trans(trans: str, a: Array) -> Array:
    return a if trans == "N" else a.mT if trans == "T" else a.mT.conj()


def solve_like(request: Request, trans: str) -> Request:
    return Request("solve", trans, request.method, request.tolerance)


def inverse(run: Run, request: Request, a: Array) -> Array:
    return run(Request("inv", "N", request.method, request.tolerance), [a])[0]


def tangents(
    run: Run,
    request: Request,
    inputs: Sequence[Array],
    outputs: Sequence[Array],
    moves: Sequence[Array | None],
) -> list[Array]:
    """Those of the first outputs, from those of the inputs, of which None is zero."""
    a, da, x = inputs[0], moves[0], outputs[0]
    if request.task == "solve":  # op(A) dX = dB - op(dA) X
        residual = moves[1]
        if da is not None:
            product = apply_trans(request.trans, da) @ x
            residual = -product if residual is None else residual - product
        return [run(solve_like(request, request.trans), [a, residual, *inputs[2:]])[0]]
    if request.task == "inv":
        return [-x @ da @ x]
    if request.task == "logdet":  # d log det A = trace(A^-1 dA), whose imaginary part turns sign
        trace = (inverse(run, request, a).mT * da).sum(-1).sum(-1)
        return [(trace - trace.real) * x, trace.real]
    refuse(request)
