"""JAX's arrays and tracers. Every task is the primitive of jax_primitive.py."""

import jax
import jax.numpy as jnp
import numpy as np

from .._core import CPU
from .._linalg import Factorization
from .._outcomes import Survey
from .._rules import Array
from .._tasks import Request
from . import jax_primitive
from .base import Kind
from .numpy import KIND as NUMPY


class Jax(Kind):
    name = "JAX"

    def adopt(self, name: str, x: Array) -> Array:
        return x

    def device(self, x: Array) -> int:
        return CPU  # JAX brings arrays together, or says why it cannot

    def convert(self, x: Array, dtype: str) -> Array:
        return x if x.dtype == dtype else x.astype(dtype)

    def copy(self, x: Array) -> Array:
        return jnp.copy(x)  # x cannot be written, but it can be donated or deleted

    def exp(self, x: Array) -> Array:
        return jnp.exp(x)

    def run(self, request: Request, inputs: tuple[Array, ...]) -> list[Array]:
        return self.unpack(request, jax_primitive.call(request, inputs))

    def can_wait_for(self, info: Array) -> bool:
        return not isinstance(info, jax.core.Tracer) and info.is_fully_addressable

    def survey(self, info: Array) -> Survey | None:
        return NUMPY.survey(np.asarray(info))

    def blank(self, x: Array, info: Array) -> Array:
        return jax_primitive.blank(x, info)

    def available_type(self, dtype: str) -> str:
        return str(jax.dtypes.canonicalize_dtype(dtype))

    def detach(self, x: Array) -> Array:
        return jax.lax.stop_gradient(x)


KIND = Jax()

jax.tree_util.register_pytree_node(
    Factorization,
    lambda factors: ((factors._a, factors._records), factors._request),
    lambda request, arrays: Factorization(arrays[0], arrays[1], request),
)
