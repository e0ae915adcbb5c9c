"""The solvers of _runs.py for tensors that require gradients. Each backward pass is made of
differentiable steps, so higher derivatives work; it neither raises for a system nor waits."""

from typing import Any, TypeAlias

import torch

from . import _runs
from ._core import Factors, Op
from ._kinds import Array, Kind

Context: TypeAlias = Any


def solve(
    kind: Kind, dtype: str, a: Array, b: Array, op: Op, factors: Factors | None
) -> tuple[Array, Array]:
    is_vector = b.ndim == 1
    x, info = _Solve.apply(kind, dtype, a, b[:, None] if is_vector else b, op, factors)
    return x[..., 0] if is_vector else x, info


def inv(kind: Kind, dtype: str, a: Array) -> tuple[Array, Array]:
    x, info = _Inverse.apply(kind, dtype, a)
    return x, info


def slogdet(kind: Kind, dtype: str, a: Array) -> tuple[Array, Array]:
    sign, log_abs = _Slogdet.apply(kind, dtype, a)
    return sign, log_abs


class _Solve(torch.autograd.Function):
    """For op(A) X = B, the gradient of B solves op(A)^H Y = G, and that of op(A) is -Y X^H."""

    @staticmethod
    def forward(
        ctx: Context, kind: Kind, dtype: str, a: Array, b: Array, op: Op, factors: Factors | None
    ) -> tuple[Array, Array]:
        x, info = _runs.solve(kind, dtype, a, b, op, factors)
        ctx.save_for_backward(a, x)
        ctx.call = kind, dtype, op, factors, b.shape
        return x, info

    @staticmethod
    def backward(ctx: Context, g: Array, _: Array) -> tuple[Array, ...]:
        a, x = ctx.saved_tensors
        kind, dtype, op, factors, b_shape = ctx.call
        if op is Op.T:  # conj(A) Y = G
            y = solve(kind, dtype, a, g.conj(), Op.N, factors)[0].conj()
        else:
            y = solve(kind, dtype, a, g, Op.C if op is Op.N else Op.N, factors)[0]
        _, _, wants_a, *_ = ctx.needs_input_grad
        of_a = None
        if wants_a:
            of_op = -(y @ x.mH).sum_to_size(a.shape)
            of_a = of_op if op is Op.N else of_op.mT if op is Op.T else of_op.mH
        return None, None, of_a, y.sum_to_size(b_shape), None, None


class _Inverse(torch.autograd.Function):
    """For X = inverse of A, the gradient of A is -X^H G X^H."""

    @staticmethod
    def forward(ctx: Context, kind: Kind, dtype: str, a: Array) -> tuple[Array, Array]:
        x, info = _runs.inv(kind, dtype, a)
        ctx.save_for_backward(x)
        return x, info

    @staticmethod
    def backward(ctx: Context, g: Array, _: Array) -> tuple[Array, ...]:
        (x,) = ctx.saved_tensors
        return None, None, -x.mH @ g @ x.mH


class _Slogdet(torch.autograd.Function):
    """d log det A = trace(A^-1 dA): its real part moves log_abs, its imaginary part turns sign."""

    @staticmethod
    def forward(ctx: Context, kind: Kind, dtype: str, a: Array) -> tuple[Array, Array]:
        sign, log_abs = _runs.slogdet(kind, dtype, a)
        ctx.save_for_backward(a, sign)
        ctx.call = kind, dtype
        return sign, log_abs

    @staticmethod
    def backward(ctx: Context, of_sign: Array, of_log_abs: Array) -> tuple[Array, ...]:
        a, sign = ctx.saved_tensors
        kind, dtype = ctx.call
        weight = of_log_abs
        if a.is_complex():
            weight = torch.complex(of_log_abs, (of_sign * sign.conj()).imag)
        return None, None, weight[..., None, None] * inv(kind, dtype, a)[0].mH
