"""What is particular to JAX: tracers, and its default of single precision."""

import numpy as np
import pytest
from systems import assert_close, matrices

import bfly

jax = pytest.importorskip("jax")
pytestmark = pytest.mark.frameworks("jax")


def test_tracing_is_refused(framework):
    a = framework.put(matrices((2,), 3, "float64"))
    for traced in (
        jax.jit(bfly.inv),
        jax.vmap(bfly.inv),
        jax.grad(lambda a: bfly.inv(a).sum()),
        jax.jit(lambda _: bfly.inv(a)),
    ):
        with pytest.raises(TypeError, match="JAX cannot trace bfly"):
            traced(a)


def test_without_64_bit_types(framework):
    with jax.enable_x64(False):
        x = bfly.inv(framework.put(np.int32([[2, 0], [0, 4]])))
        assert_close(framework.get(x), np.float32([[0.5, 0], [0, 0.25]]), 2)
        with pytest.raises(TypeError, match="jax_enable_x64"):
            bfly.hash_coords(framework.put(np.zeros((1, 4), np.int32)))


def test_each_call_has_results_of_its_own(framework):
    batches = [matrices((2,), 3) for _ in range(3)]
    inverses = [bfly.inv(framework.put(a), return_info=True)[0] for a in batches]
    for a, x in zip(batches, inverses, strict=True):
        assert_close(framework.get(x), np.linalg.inv(a), 3)
