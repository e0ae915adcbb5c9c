"""JAX's arrays. They cannot be written and JAX shows no stream, so a task runs as a callback inside
a small XLA program, which lends it both and keeps every buffer alive for as long as it is used."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from threading import get_ident

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental.buffer_callback import buffer_callback

from .._core import CPU, Queue, View
from .._plans import queue_for
from .base import Array, Input, Kind, Output, Shape, Survey, Task
from .numpy import KIND as NUMPY

CACHED_PROGRAMS = 256
_NOT_TRACEABLE = "JAX cannot trace bfly; call it outside jit, grad, vmap and scan"


class _Program:
    """Compiled once for its shapes, it runs whichever task its one thread gives it."""

    def __init__(self, device: int, outputs: Sequence[Output]) -> None:
        self._device = device
        self._output_ranks = [rank for _, _, rank in outputs]
        self._pending: tuple[Task, list[int]] | None = None
        self._error: Exception | None = None
        results = [jax.ShapeDtypeStruct(shape, dtype) for shape, dtype, _ in outputs]
        self._compiled: Callable[..., list[Array]] = jax.jit(buffer_callback(self._call, results))

    def run(self, task: Task, inputs: Sequence[Input]) -> list[Array]:
        self._pending = task, [rank for _, rank in inputs] + self._output_ranks
        results = self._compiled(*(x for x, _ in inputs))
        if isinstance(results[0], jax.core.Tracer):  # concrete arrays, but inside a traced function
            raise TypeError(_NOT_TRACEABLE)
        # For a GPU, XLA has by now called back to queue the work. For the CPU it may not have.
        if self._pending is not None:
            jax.block_until_ready(results)
        error, self._error = self._error, None
        if error is not None:
            raise error
        return results

    def _call(self, context: Array, outputs: list[Array], *inputs: Array) -> None:
        try:
            assert self._pending is not None
            task, ranks = self._pending
            buffers = zip((*inputs, *outputs), ranks, strict=True)
            queue = queue_for(self._device, 0 if self._device == CPU else context.stream)
            task(queue, *(View(buffer.__dlpack__(), rank) for buffer, rank in buffers))
        except Exception as error:  # XLA would pass it on late, and as a type of its own
            self._error = error
        self._pending = None


@lru_cache(maxsize=CACHED_PROGRAMS)
def _program_of_thread(thread: int, device: int, outputs: tuple[Output, ...]) -> _Program:
    return _Program(device, outputs)


def _home(x: Array) -> Array:
    (device,) = x.devices()
    return device


class Jax(Kind):
    name = "JAX"

    def adopt(self, name: str, x: Array) -> Array:
        if isinstance(x, jax.core.Tracer):
            raise TypeError(f"{name} is a tracer: {_NOT_TRACEABLE}")
        if not isinstance(x, jax.Array):
            raise TypeError(f"{name} must be an array, not {type(x).__name__}")
        if len(x.devices()) != 1:
            raise ValueError(f"{name} is spread over {len(x.devices())} devices; pass each shard")
        if _home(x).platform not in ("cpu", "gpu"):
            raise ValueError(f"{name} is on {_home(x)}; bfly runs on the CPU and on CUDA devices")
        return x

    def device(self, x: Array) -> int:
        return CPU if _home(x).platform == "cpu" else int(_home(x).local_hardware_id)

    def queue(self, device: int) -> Queue:
        """For sizing workspaces and allocating factors. Work goes on the stream that XLA lends."""
        return queue_for(device, 0)

    def convert(self, x: Array, dtype: str) -> Array:
        return x if x.dtype == dtype else x.astype(dtype)

    def copy(self, x: Array) -> Array:
        return jnp.copy(x)  # x cannot be written, but it can be donated or deleted

    def broadcast(self, x: Array, shape: Shape) -> Array:
        return jnp.broadcast_to(x, shape)

    def full(self, like: Array, shape: Shape, dtype: str, value: int) -> Array:
        return jnp.full(shape, value, dtype, device=_home(like))

    def run(self, task: Task, inputs: Sequence[Input], outputs: Sequence[Output]) -> list[Array]:
        like = inputs[0][0]
        program = _program_of_thread(get_ident(), self.device(like), tuple(outputs))
        with jax.default_device(_home(like)):
            return program.run(task, inputs)

    def survey(self, info: Array) -> Survey | None:
        return NUMPY.survey(np.asarray(info)) if info.any() else None

    def available_type(self, dtype: str) -> str:
        return str(jax.dtypes.canonicalize_dtype(dtype))


KIND = Jax()
