"""One JAX primitive for every task, with its derivatives and batching. It compiles to a call of
native/xla.cpp, which XLA may split along the batch."""

from collections.abc import Sequence
from functools import partial
from itertools import count
from math import nan, prod
from typing import Any, TypeAlias

import jax
import jax.numpy as jnp
from jax.extend.core import Primitive
from jax.extend.mlir import ir
from jax.interpreters import ad, batching, mlir
from jax.sharding import NamedSharding, PartitionSpec

from .. import _core, _derivatives
from .._rules import Array, Shape
from .._tasks import (
    IN_PLACE,
    RANKS,
    RECORDS_INPUT,
    Layout,
    Outline,
    Request,
    follow_up,
    lead_with,
    outline,
    record_size,
    split,
)

Aval: TypeAlias = Any
Context: TypeAlias = Any

_TARGET = "bfly"
jax.ffi.register_ffi_target(_TARGET, _core.XLA_CPU_HANDLER, platform="cpu")
jax.ffi.register_ffi_target(_TARGET, _core.XLA_CUDA_HANDLER, platform="CUDA")
jax.ffi.register_ffi_target_as_batch_partitionable(_TARGET)

# The parameters are the request, the device whose stored factors the shapes are for, and whether
# this is a step of a derivative.
_task_p = Primitive("bfly")
_handler_p = Primitive("bfly_handler")  # the same, for inputs that the handler can take
_blank_p = Primitive("bfly_blank")  # NaN for unsolved systems, in a way that JAX can transpose


def call(request: Request, inputs: Sequence[Array]) -> list[Array]:
    """The task's outputs, as _tasks.py lists them."""
    device = _default_device() if request.task == "factor" else _core.CPU
    return _bind(request, inputs, device, derived=False)


def blank(x: Array, info: Array) -> Array:
    return _blank_p.bind(x, info)


def _bind(
    request: Request, inputs: Sequence[Array], device: int = _core.CPU, derived: bool = True
) -> list[Array]:
    if jax.sharding.get_abstract_mesh().manual_axes:  # in shard_map, all must vary alike
        axes = [jax.typeof(x).manual_axis_type.varying for x in inputs]
        inputs = [
            jax.lax.pcast(x, tuple(frozenset().union(*axes) - own), to="varying")
            for x, own in zip(inputs, axes, strict=True)
        ]
    if request.task == "solve":  # x is linear in b, and transposing needs them to have one shape
        a, b, *records = inputs
        inputs = [a, _spread(b, 2, [jax.typeof(x) for x in (a, b)], RANKS["solve"]), *records]
    return list(_task_p.bind(*inputs, request=request, device=device, derived=derived))


def _default_device() -> int:
    """A tracer does not say where it will run, so stored factors get the size for JAX's default."""
    chosen = jax.config.jax_default_device
    platform = getattr(chosen, "platform", chosen) or jax.default_backend()
    return _first_gpu() if platform == "gpu" and _core.device_count() > 0 else _core.CPU


def _first_gpu() -> int:
    return int(jax.local_devices(backend="gpu")[0].local_hardware_id)


# ---- Shapes --------------------------------------------------------------------------------------


def _outline(request: Request, device: int, avals: Sequence[Aval]) -> Outline:
    return outline(request, device, [Layout(x.shape, x.dtype.name) for x in avals])


def _batch(avals: Sequence[Aval], ranks: Sequence[int]) -> tuple[Shape, list[Any]]:
    """The broadcast batch, and the explicit mesh axes that each of its axes is split over."""
    batches = [split(x.shape, rank)[0] for x, rank in zip(avals, ranks, strict=False)]
    shape = jnp.broadcast_shapes(*batches)
    names = [None] * len(shape)
    for x, batch in zip(avals, batches, strict=True):
        for axis, name in enumerate(x.sharding.spec[: len(batch)], len(shape) - len(batch)):
            names[axis] = names[axis] or name
    return shape, names


def _sharding(avals: Sequence[Aval], names: list[Any], axes: int) -> Any:
    mesh = next(
        (x.sharding.mesh for x in avals if not x.sharding.mesh.empty), avals[0].sharding.mesh
    )
    return NamedSharding(mesh, PartitionSpec(*names, *[None] * (axes - len(names))))


def _spread(x: Array, rank: int, avals: Sequence[Aval], ranks: Sequence[int]) -> Array:
    """x with an item for every system of the batch that the avals make together."""
    batch, names = _batch(avals, ranks)
    shape = batch + split(x.shape, rank)[1]
    if not any(names):
        return x if x.shape == shape else jnp.broadcast_to(x, shape)
    axes = range(len(shape) - x.ndim, len(shape))
    return jax.lax.broadcast_in_dim(
        x, shape, axes, out_sharding=_sharding(avals, names, len(shape))
    )


def _abstract_eval(*avals: Aval, request: Request, device: int, **_options: bool) -> list[Aval]:
    _, names = _batch(avals, RANKS[request.task])
    return [
        avals[0].update(
            shape=shape,
            dtype=jnp.dtype(dtype),
            weak_type=False,
            sharding=_sharding(avals, names, len(shape)),
        )
        for shape, dtype, _ in _outline(request, device, avals).outputs
    ]


# ---- Transformations -----------------------------------------------------------------------------

_compiled = jax.jit(_task_p.bind, static_argnames=("request", "device", "derived"))


def _run_eagerly(*inputs: Array, **parameters: Any) -> Any:
    # Each of these settings would have jit run the primitive eagerly, which leads back here.
    with jax.disable_jit(False), jax.debug_nans(False), jax.debug_infs(False):
        return _compiled(*inputs, **parameters)


def _jvp(
    inputs: Sequence[Array], moves: Sequence[Array], *, request: Request, **parameters: Any
) -> tuple[list[Array], list[Array]]:
    outputs = _task_p.bind(*inputs, request=request, **parameters)
    given = [None if type(move) is ad.Zero else move for move in moves]
    with jax.default_matmul_precision("highest"):
        tangents = _derivatives.tangents(_bind, jnp.tril, request, inputs, outputs, given)
    rest = [ad.Zero(jax.typeof(x).to_tangent_aval()) for x in outputs[len(tangents) :]]
    return outputs, tangents + rest


def _transpose(
    cotangents: Sequence[Array], *inputs: Array, request: Request, device: int, derived: bool
) -> list[Array | None]:
    """Only a solve is linear, and only in b."""
    if request.task != "solve" or ad.is_undefined_primal(inputs[0]):
        raise TypeError(f"bfly's {request.task} is not linear in its first argument")
    (a, _, *records), g = inputs, ad.instantiate_zeros(cotangents[0])
    flip = jnp.conj if request.trans == "C" else lambda x: x  # for conj(A) Y = G
    transposed = follow_up(request, "solve", "T" if request.trans == "N" else "N")
    y, info = _bind(transposed, [a, flip(g), *records])
    # A derivative has its NaN from the solve that it belongs to.
    return [None, flip(y if derived else blank(y, info)), *[None] * len(records)]


def _map(
    inputs: Sequence[Array], axes: Sequence[int | None], *, request: Request, **parameters: Any
) -> tuple[list[Array], list[int]]:
    outputs = _bind(request, lead_with(request, inputs, axes, jnp.moveaxis), **parameters)
    return outputs, [0] * len(outputs)


def _blank(x: Array, info: Array) -> Array:
    # XLA flushes subnormal products to zero, so solved systems are selected, not multiplied.
    unsolved = jnp.expand_dims(info != 0, range(info.ndim, x.ndim))
    return jnp.where(unsolved, x * nan if jnp.issubdtype(x.dtype, jnp.inexact) else 0, x)


def _map_blank(inputs: Sequence[Array], axes: Sequence[int | None]) -> tuple[Array, int]:
    size = next(x.shape[axis] for x, axis in zip(inputs, axes, strict=True) if axis is not None)
    return blank(*map(batching.bdim_at_front, inputs, axes, [size] * 2)), 0


def _transpose_blank(g: Array, x: Array, info: Array) -> list[Array | None]:
    """If info is not known, its solve is being transposed too, and blanks its own result."""
    return [g if ad.is_undefined_primal(info) or type(g) is ad.Zero else blank(g, info), None]


# ---- Compiling -----------------------------------------------------------------------------------


def _may_be_split(ctx: Context) -> bool:
    """Whether XLA has devices to spread the program over, beyond those of a shard_map."""
    axes = ctx.module_context.axis_context
    if isinstance(axes, mlir.SPMDAxisContext):
        return set(axes.manual_axes) != set(axes.mesh.axis_names)
    return getattr(axes, "num_devices", 1) > 1


def _lower_task(
    ctx: Context, *inputs: Any, request: Request, device: int, derived: bool, on_cpu: bool
) -> Any:
    here = _core.CPU if on_cpu else _first_gpu()
    ranks, avals = RANKS[request.task], ctx.avals_in
    _, layouts = _outline(request, device, avals)

    def handle(request: Request, *inputs: Array) -> list[Array]:
        return list(_handler_p.bind(*inputs, request=request, device=here))

    def fit(*given: Array) -> list[Array]:
        if any(0 in x.shape for x in given):
            return [jnp.full(shape, value, dtype) for shape, dtype, value in layouts]
        # The handler takes one item for all systems, but XLA can only split whole batches.
        inputs = [
            x
            if rank > 0 and prod(split(x.shape, rank)[0]) == 1 and not _may_be_split(ctx)
            else _spread(x, rank, avals, ranks)
            for x, rank in zip(given, ranks, strict=False)
        ]
        # Stored factors of another device's size are made afresh where they are needed.
        a, at = inputs[0], RECORDS_INPUT.get(request.task, len(inputs))
        matrices = Layout(a.shape, a.dtype.name)
        if at < len(inputs) and inputs[at].shape[-1] != record_size(request, here, matrices):
            factor = follow_up(request, "factor")
            inputs[at:] = [] if request.task == "solve" else handle(factor, a)[:1]
        if request.task == IN_PLACE:
            inputs = [jnp.tril(a)]
        first, *others = handle(request, *inputs)
        if first.shape != layouts[0].shape:
            first = jnp.zeros(layouts[0].shape, first.dtype)
        return [first, *others]

    return mlir.lower_fun(fit, multiple_results=True)(ctx, *inputs)


def _sharding_rule(ctx: Context, batch_axes: int) -> Any:
    """For Shardy: the batch's axes go together in all arrays, and no other axes do."""
    names = (chr(ord("i") + k) if k < 18 else f"z_{k - 17}" for k in count())
    batch = [next(names) for _ in range(batch_axes)]
    sizes: dict[str, int] = {}

    def describe(avals: Sequence[Aval]) -> str:
        arrays = []
        for x in avals:
            axes = batch + [next(names) for _ in x.shape[batch_axes:]]
            sizes.update(zip(axes, x.shape, strict=True))
            arrays.append(f"[{', '.join(axes)}]")
        return f"({', '.join(arrays)})"

    mapping = f"{describe(ctx.avals_in)}->{describe(ctx.avals_out)}"
    listed = ", ".join(f"{name}={size}" for name, size in sizes.items())
    return ir.Attribute.parse(f"#sdy.op_sharding_rule<{mapping} {{{listed}}}, custom>")


def _lower_handler(ctx: Context, *inputs: Any, request: Request, device: int) -> Any:
    batch_axes = ctx.avals_in[0].ndim - RANKS[request.task][0]
    attributes = {}
    if _may_be_split(ctx) and batch_axes > 0:
        attributes = {
            "mhlo.frontend_attributes": mlir.ir_attribute({"num_batch_dims": str(batch_axes)}),
            "sdy.sharding_rule": _sharding_rule(ctx, batch_axes),
        }
    options = request._asdict()
    del options["details"]  # which the handler knows by its outputs
    aliases = {0: 0} if request.task == IN_PLACE else {}
    lower = jax.ffi.ffi_lowering(
        _TARGET, extra_attributes=attributes, operand_output_aliases=aliases
    )
    return lower(ctx, *inputs, **options)


for primitive in _task_p, _handler_p:
    primitive.multiple_results = True
    primitive.def_abstract_eval(_abstract_eval)
_task_p.def_impl(_run_eagerly)
ad.primitive_jvps[_task_p] = _jvp
ad.primitive_transposes[_task_p] = _transpose
batching.primitive_batchers[_task_p] = _map
mlir.register_lowering(_task_p, partial(_lower_task, on_cpu=True), platform="cpu")
mlir.register_lowering(_task_p, partial(_lower_task, on_cpu=False), platform="cuda")
mlir.register_lowering(_handler_p, _lower_handler)

_blank_p.def_impl(_blank)
_blank_p.def_abstract_eval(lambda x, info: x)
ad.defjvp(_blank_p, lambda move, x, info: blank(move, info), None)
ad.primitive_transposes[_blank_p] = _transpose_blank
batching.primitive_batchers[_blank_p] = _map_blank
mlir.register_lowering(_blank_p, mlir.lower_fun(_blank, multiple_results=False))
