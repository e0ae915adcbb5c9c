"""The operators torch.ops.bfly.*, one for each task, with shapes, derivatives and batching."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeAlias

import torch
from torch.autograd.forward_ad import unpack_dual

from .. import _derivatives
from .._derivatives import apply_trans, lower_half
from .._rules import Array
from .._tasks import TASKS, Request, follow_up, lead_with, outline
from .writable import WritableKind

Context: TypeAlias = Any

_LIBRARY = torch.library.Library("bfly", "DEF")
_SIGNATURE = (  # the inputs, then the rest of a Request
    "(Tensor[] inputs, str trans, str method, float tolerance, float delta, bool details,"
    " str triangle) -> Tensor[]"
)


def call(request: Request, inputs: Sequence[Array]) -> list[Array]:
    operator = getattr(torch.ops.bfly, request.task).default
    return list(operator(list(inputs), *request[1:]))


def define(kind: WritableKind) -> None:
    def kernel(task: str, inputs: list[Array], *options: Any) -> list[Array]:
        return WritableKind.run(kind, Request(task, *options), tuple(inputs))

    def fake(task: str, inputs: list[Array], *options: Any) -> list[Array]:
        request, like = Request(task, *options), inputs[0]
        _, outputs = outline(request, kind.device(like), kind.layouts(inputs))
        empty = [like.new_empty(shape, dtype=getattr(torch, dtype)) for shape, dtype, _ in outputs]
        return kind.unpack(request, empty)

    for task in TASKS:
        _LIBRARY.define(task + _SIGNATURE, tags=[torch.Tag.pt2_compliant_tag])
        for device in "CPU", "CUDA":
            _LIBRARY.impl(task, partial(kernel, task), device)
        torch.library.register_fake(f"bfly::{task}", partial(fake, task), lib=_LIBRARY)
        # torch.library.register_autograd has no forward mode, and torch.func cannot see through
        # it. An autograd.Function has both, if it is applied before any transform has begun.
        _LIBRARY.impl(task, partial(_under_autograd, task), "Autograd", with_keyset=True)
        _LIBRARY.impl(task, partial(_apply, task), "FuncTorchDynamicLayerFrontMode")


def _parts(x: Array) -> Any:
    """The primal and the tangent. There is one level, which compiled graphs enter unannounced."""
    return unpack_dual(x, level=-1 if x.is_inference() else 0)


def _apply(task: str, inputs: list[Array], *options: Any) -> list[Array]:
    return list(_Differentiable.apply(task, *options, *inputs))


def _under_autograd(task: str, keys: Any, inputs: list[Array], *options: Any) -> list[Array]:
    wants_gradients = torch.is_grad_enabled() and any(x.requires_grad for x in inputs)
    if wants_gradients or any(_parts(x).tangent is not None for x in inputs):
        return _apply(task, inputs, *options)
    later_keys = keys.remove(keys.highestPriorityTypeId())
    return list(getattr(torch.ops.bfly, task).default.redispatch(later_keys, inputs, *options))


_OPTIONS = len(Request._fields)


class _Differentiable(torch.autograd.Function):
    """Its arguments are a Request's fields, then the inputs."""

    @staticmethod
    def forward(*arguments: Any) -> tuple[Array, ...]:
        return tuple(call(Request(*arguments[:_OPTIONS]), arguments[_OPTIONS:]))

    @staticmethod
    def setup_context(ctx: Context, arguments: tuple[Any, ...], outputs: tuple[Array, ...]) -> None:
        ctx.request, inputs = Request(*arguments[:_OPTIONS]), arguments[_OPTIONS:]
        ctx.output_count = len(outputs)
        if ctx.request.details:
            ctx.mark_non_differentiable(*outputs[1:])
        ctx.set_materialize_grads(False)
        ctx.save_for_backward(outputs[0], *inputs)
        ctx.save_for_forward(outputs[0], *inputs)

    @staticmethod
    def jvp(ctx: Context, *moves: Array | None) -> tuple[Array | None, ...]:
        # PyTorch turns forward mode off here, which would silently hide these steps from an outer
        # jvp. Leaving inference mode is the public way to turn it on again.
        keep_grad_mode = partial(torch.set_grad_enabled, torch.is_grad_enabled())
        full_precision = torch.autocast(ctx.saved_tensors[0].device.type, enabled=False)
        with torch.inference_mode(False), keep_grad_mode(), full_precision:
            x, *inputs = [_parts(x).primal for x in ctx.saved_tensors]
            tangents = _derivatives.tangents(
                call, torch.tril, ctx.request, inputs, [x], moves[_OPTIONS:]
            )
        return *tangents, *[None] * (ctx.output_count - len(tangents))

    @staticmethod
    def backward(ctx: Context, *of_outputs: Array | None) -> tuple[Array | None, ...]:
        x, *inputs = ctx.saved_tensors
        gradients: list[Array | None] = []
        if any(g is not None for g in of_outputs):
            if ctx.request.task not in _GRADIENTS:
                _derivatives.refuse(ctx.request)
            with torch.autocast(x.device.type, enabled=False):
                gradients = _GRADIENTS[ctx.request.task](ctx, inputs, x, *of_outputs[:2])
            if gradients[0] is not None and ctx.request.triangle != "both":
                gradients[0] = _derivatives.fold(torch.tril, ctx.request.triangle, gradients[0])
        return *[None] * _OPTIONS, *gradients, *[None] * (len(inputs) - len(gradients))

    @staticmethod
    def vmap(_: Any, axes: tuple[int | None, ...], *arguments: Any) -> tuple[Any, int]:
        request = Request(*arguments[:_OPTIONS])
        inputs = lead_with(request, arguments[_OPTIONS:], axes[_OPTIONS:], torch.movedim)
        return tuple(call(request, inputs)), 0


def _solve_gradients(ctx: Context, inputs: list[Array], x: Array, g: Array, _: None) -> list[Array]:
    """For op(A) X = B, the gradient of B solves op(A)^H Y = G, and that of op(A) is -Y X^H."""
    (a, b, *records), trans = inputs, ctx.request.trans
    if trans == "T":  # conj(A) Y = G
        y = call(follow_up(ctx.request, "solve", "N"), [a, g.conj(), *records])[0].conj()
    else:
        y = call(follow_up(ctx.request, "solve", "C" if trans == "N" else "N"), [a, g, *records])[0]
    of_a = None
    if ctx.needs_input_grad[_OPTIONS]:
        # Batched matrix products are slow for one column, and compilers cannot fuse them.
        product = -y * x.mH if x.shape[-1] == 1 else -y @ x.mH
        of_a = apply_trans(trans, product.sum_to_size(a.shape))
    return [of_a, y.sum_to_size(b.shape)]


def _inv_gradients(ctx: Context, inputs: list[Array], x: Array, g: Array, _: None) -> list[Array]:
    return [-x.mH @ g @ x.mH]


def _logdet_gradients(
    ctx: Context, inputs: list[Array], sign: Array, of_sign: Array, of_log_abs: Array
) -> list[Array]:
    """The real part of d log det A = trace(A^-1 dA) moves log_abs, and the other turns sign."""
    weight = torch.zeros_like(sign) if of_log_abs is None else of_log_abs
    if of_sign is not None and sign.is_complex():
        weight = weight + 1j * (of_sign * sign.conj()).imag
    return [weight[..., None, None] * _derivatives.inverse(call, ctx.request, inputs[0]).mH]


def _cholesky_gradients(
    ctx: Context, inputs: list[Array], x: Array, g: Array, _: None
) -> list[Array]:
    w = _derivatives.inverse(call, Request("inv"), x)
    return [w.mH @ lower_half(torch.tril, x.mH @ g.tril()) @ w]


_GRADIENTS: dict[str, Callable[..., list[Array]]] = {
    "solve": _solve_gradients,
    "inv": _inv_gradients,
    "logdet": _logdet_gradients,
    "cholesky": _cholesky_gradients,
}
