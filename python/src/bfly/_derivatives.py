"""The tasks' directional derivatives, for PyTorch and JAX alike. They are made of differentiable
steps, so higher derivatives work. Their solves neither wait nor raise."""

from collections.abc import Callable, Sequence
from typing import NoReturn, TypeAlias

from ._rules import Array
from ._tasks import Request, follow_up

Run: TypeAlias = Callable[[Request, Sequence[Array]], Sequence[Array]]
Tril: TypeAlias = Callable[[Array, int], Array]  # selects, so that no NaN outside gets through


def refuse(request: Request) -> NoReturn:
    raise NotImplementedError(
        f"bfly has no gradients for {request.task}: detach its input, or use stop_gradient"
    )


def apply_trans(trans: str, a: Array) -> Array:
    return a if trans == "N" else a.mT if trans == "T" else a.mT.conj()


def inverse(run: Run, request: Request, a: Array) -> Array:
    return run(follow_up(request, "inv"), [a])[0]


def lower_half(tril: Tril, m: Array) -> Array:
    """The lower triangle, with half the diagonal."""
    return (tril(m, 0) + tril(m, -1)) / 2


def hermitian(tril: Tril, triangle: str, a: Array) -> Array:
    """The matrix that a triangle of a stands for."""
    a = a if triangle == "lower" else a.mT.conj()
    below = tril(a, -1)
    return below + below.mT.conj() + (tril(a, 0) - below).real


def fold(tril: Tril, triangle: str, gradient: Array) -> Array:
    """The adjoint of `hermitian`: a triangle's gradient, from that of the whole matrix."""
    folded = lower_half(tril, gradient + gradient.mT.conj())
    return folded if triangle == "lower" else folded.mT.conj()


def tangents(
    run: Run,
    tril: Tril,
    request: Request,
    inputs: Sequence[Array],
    outputs: Sequence[Array],
    moves: Sequence[Array | None],
) -> list[Array]:
    """Those of the first outputs, from those of the inputs, of which None is zero."""
    a, da, x = inputs[0], moves[0], outputs[0]
    if da is not None and request.triangle != "both":
        da = hermitian(tril, request.triangle, da)
    if request.task == "solve":  # op(A) dX = dB - op(dA) X
        residual = moves[1]
        if da is not None:
            product = apply_trans(request.trans, da) @ x
            residual = -product if residual is None else residual - product
        return [run(follow_up(request, "solve", request.trans), [a, residual, *inputs[2:]])[0]]
    if request.task == "inv":
        return [-x @ da @ x]
    if request.task == "logdet":  # d log det A = trace(A^-1 dA), whose imaginary part turns sign
        trace = (inverse(run, request, a).mT * da).sum(-1).sum(-1)
        return [(trace - trace.real) * x, trace.real]
    if request.task == "cholesky":  # W dA W^H = W dL + (W dL)^H, where W = L^-1 and dL are lower
        w = inverse(run, Request("inv"), x)
        return [tril(x @ lower_half(tril, w @ da @ w.mT.conj()), 0)]
    refuse(request)
