"""bfly inside JAX programs: compiled, mapped, differentiated, scanned and sharded."""

import re
from functools import partial

import numpy as np
import pytest
from systems import (
    assert_close,
    completed,
    definite,
    matrices,
    one_triangle,
    values,
    with_each_outcome,
)

import bfly

jax = pytest.importorskip("jax")
jnp = jax.numpy
pytestmark = pytest.mark.frameworks("jax")
N = 3


def every_solver(a, b):
    factors = bfly.factor(a)
    solves = bfly.solve(a, b), factors.solve(b, "T"), factors.solve(b, "C")
    return *solves, bfly.inv(a), bfly.det(a), *factors.slogdet()


def every_peer(a, b):
    linalg = jnp.linalg
    solves = linalg.solve(a, b), linalg.solve(a.mT, b), linalg.solve(a.mT.conj(), b)
    # By elimination, since JAX leaves the phase's derivative out of slogdet's.
    det = (a[..., 0, :] * jnp.cross(a[..., 1, :], a[..., 2, :])).sum(-1)
    return *solves, linalg.inv(a), det, det / abs(det), jnp.log(abs(det))


def loss_of(function):
    return lambda a, b: sum((abs(x + 2) ** 2).sum() for x in function(a, b))


def systems(framework, dtype="complex128", count=4):
    return framework.put(matrices((count,), N, dtype)), framework.put(values((count, N, 2), dtype))


def assert_all_close(results, expected):
    for x, y in zip(jax.tree.leaves(results), jax.tree.leaves(expected), strict=True):
        np.testing.assert_allclose(x, y, rtol=0, atol=1e-12 * max(1, abs(y).max()), strict=True)


TRANSFORMS = {
    "jit": lambda f: f,
    "vmap": jax.vmap,
    "jvp": lambda f: lambda a, b: jax.jvp(f, (a, b), (a.mT + 1, b * b)),
    "grad": lambda f: jax.grad(loss_of(f), (0, 1)),
    "vmap of grad": lambda f: jax.vmap(jax.grad(loss_of(f), (0, 1))),
    "grad of grad": lambda f: jax.grad(loss_of(jax.grad(loss_of(f), (0, 1))), (0, 1)),
    "grad of checkpoint": lambda f: jax.grad(loss_of(jax.checkpoint(f)), (0, 1)),
}


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.parametrize("transform", TRANSFORMS)
def test_transforms(framework, transform, dtype):
    a, b = systems(framework, dtype)
    ours, theirs = (jax.jit(TRANSFORMS[transform](f)) for f in (every_solver, every_peer))
    assert_all_close(ours(a, b), theirs(a, b))


def every_definite_solver(a, b, lower):
    how = {"assume_a": "pos", "lower": lower}
    factors = bfly.factor(a, **how)
    solves = bfly.solve(a, b, **how), factors.solve(b, "T")
    return *solves, bfly.inv(a, **how), factors.slogdet()[1], bfly.cholesky(a, upper=not lower)


def every_definite_peer(a, b, lower):
    linalg, a = jnp.linalg, completed(a, lower)
    solves = linalg.solve(a, b), linalg.solve(a.mT, b)
    return *solves, linalg.inv(a), linalg.slogdet(a)[1], linalg.cholesky(a, upper=not lower)


@pytest.mark.parametrize(("dtype", "lower"), [("float64", True), ("complex128", False)])
@pytest.mark.parametrize("transform", ["jit", "jvp", "vmap of grad", "grad of grad"])
def test_transforms_read_one_triangle(framework, transform, dtype, lower):
    a = framework.put(one_triangle(definite((4,), N, dtype), lower))
    b = framework.put(values((4, N, 2), dtype))
    transform = TRANSFORMS[transform] if transform != "jvp" else along_a_triangle
    ours, theirs = (
        jax.jit(transform(partial(f, lower=lower)))(a, b)
        for f in (every_definite_solver, every_definite_peer)
    )
    assert all(np.isfinite(x).all() for x in jax.tree.leaves(ours))
    assert_all_close(ours, theirs)


def along_a_triangle(function):
    """A jvp whose tangent has NaN where a has."""
    return lambda a, b: jax.jvp(function, (a, b), (a[::-1], b))


def test_compiled_cholesky_gives_nan_and_keeps_its_argument(framework):
    a = definite((3,), N) * np.array([1, -1, 1])[:, None, None]
    given = framework.put(a)
    x = jax.jit(bfly.cholesky)(given)
    assert np.isnan(x[1]).all() and np.array_equal(given, a)
    assert_close(framework.get(x)[::2], np.linalg.cholesky(a[::2]), N)


@pytest.mark.parametrize(("batch", "b_shape"), [((), (4, N, 2)), ((4,), (N,)), ((2, 1), (4, N, 1))])
def test_derivatives_of_broadcasts(framework, batch, b_shape):
    a, b = framework.put(matrices(batch, N, "float64")), framework.put(values(b_shape, "float64"))
    for jacobian in jax.jacfwd, jax.jacrev:
        ours, theirs = (jax.jit(jacobian(f, (0, 1))) for f in (bfly.solve, jnp.linalg.solve))
        assert_all_close(ours(a, b), theirs(a, b))


def test_transforms_without_jit(framework):
    a, b = systems(framework)
    for transform in TRANSFORMS["grad"], jax.vmap:
        ours, theirs = (
            transform(lambda a, b, f=f: [f(a, b)]) for f in (bfly.solve, jnp.linalg.solve)
        )
        assert_all_close(ours(a, b), jax.jit(theirs)(a, b))


def test_a_solve_is_linear_in_b(framework):
    a, b = systems(framework)
    (y,) = jax.linear_transpose(partial(bfly.solve, a), b)(b)
    assert_all_close(y, np.linalg.solve(a.mT, b))


@pytest.mark.parametrize("axes", [(0, None), (None, 1), (2, 0)], ids=str)
def test_vmap_over_any_axis_of_either_argument(framework, axes):
    a, b = matrices((4, 2), N), values((4, N))
    given = [
        framework.put(x[0] if axis is None else np.moveaxis(x, 0, axis))
        for x, axis in zip((a, b), axes, strict=True)
    ]
    a, b = (x[:1] if axis is None else x for x, axis in zip((a, b), axes, strict=True))
    for function in bfly.solve, lambda a, b: bfly.factor(a).solve(b):
        x = jax.jit(jax.vmap(function, axes))(*given)
        assert_all_close(x, np.linalg.solve(a, b[:, None, :, None])[..., 0])


def test_compiled_code_calls_no_python(framework):
    text = jax.jit(every_solver).lower(*systems(framework)).as_text()
    assert set(re.findall(r"custom_call @(\w+)", text)) == {"bfly"}


def test_compiled_code_gives_nan_unless_it_is_asked_for_outcomes(framework):
    a, b = framework.put(with_each_outcome()), framework.put(np.ones((3, 2, 1)))
    for function in (
        bfly.solve,
        lambda a, b: bfly.inv(a),
        lambda a, b: bfly.factor(a).solve(b),
        jax.grad(lambda a, b: bfly.solve(a, b).sum(), 1),
        lambda a, b: jax.linear_transpose(partial(bfly.solve, a), b)(b)[0],
    ):
        x = jax.jit(function)(a, b)
        assert np.isfinite(x[0]).all() and np.isnan(x[1:]).all()
    x, details = jax.jit(jax.vmap(partial(bfly.solve, return_details=True, method="pivot")))(a, b)
    assert details.info.tolist() == [0, 1, 3] and np.isfinite(x[:2]).all()
    assert details.backward_error[0] == 0 and details.route[0] == bfly.Route.PARTIAL_PIVOTING


def test_strict_compiled_code_raises(framework):
    a = framework.put(with_each_outcome())
    for function in partial(bfly.inv, strict=True), lambda a: bfly.factor(a, strict=True).rcond():
        assert np.isfinite(jax.jit(function)(a[:1])).all()
        with pytest.raises(jax.errors.JaxRuntimeError, match="of 2 systems, 1 ill-conditioned"):
            jax.jit(function)(a[:2]).block_until_ready()


def test_subnormal_answers_are_kept(framework):
    a, b = 1e10 * np.eye(2, dtype=np.float32), np.float32([2e-28, 1e-28])
    x = jax.jit(bfly.solve)(framework.put(a), framework.put(b))
    np.testing.assert_allclose(np.asarray(x).astype(float), [2e-38, 1e-38], rtol=1e-6)


@pytest.mark.parametrize("setting", ["debug_nans", "disable_jit"])
def test_a_good_solve_after_a_singular_one_while_debugging(framework, setting):
    a, b = framework.put(with_each_outcome()), framework.put(np.ones(2))
    with getattr(jax, setting)(True):
        with pytest.raises((np.linalg.LinAlgError, FloatingPointError)):
            bfly.solve(a[2], b)
        assert_close(framework.get(bfly.solve(a[0], b)), np.array([0.25, 0.5]), 2)


@pytest.mark.parametrize("n", [3, 40])
def test_a_factorization_is_a_pytree_of_systems(framework, n):
    a, b = framework.put(matrices((5, 7), n)), framework.put(values((7, n, 1)))
    factors = jax.jit(bfly.factor)(a)
    mixed = jax.tree.map(lambda x: x[::-1, ::-1], factors)

    def step(last, factors):
        return factors, (last.solve(b), *factors.slogdet())

    _, (x, sign, log_abs) = jax.lax.scan(step, bfly.factor(a[0]), mixed)
    seen = np.asarray(a)[::-1, ::-1]
    assert_all_close(x, np.linalg.solve(np.concatenate([a[:1], seen[:-1]]), b))
    assert_all_close((sign, log_abs), tuple(np.linalg.slogdet(seen)))


def test_factors_of_another_device_s_size_are_made_afresh(framework):
    a, b = systems(framework)
    other = jax.tree.map(lambda x: x[..., :8] if x.dtype == "uint8" else x, bfly.factor(a))
    assert_all_close(other.solve(b), np.linalg.solve(a, b))
    assert_all_close(tuple(other.slogdet()), tuple(np.linalg.slogdet(a)))


def test_utilities(framework):
    x, coords = (
        framework.put(values((5, 2), "float32")),
        framework.put(np.int32(9 * values((5, 4), float))),
    )

    def function(x, coords):
        hashes = bfly.hash_coords(coords, jnp.eye(3, dtype="int32"))
        return *bfly.sincos(x), bfly.conj_mul_div(x, x[0], x, 0.5), hashes

    expected = [np.stack(parts) for parts in zip(*map(function, x, coords), strict=True)]
    assert all(map(np.array_equal, jax.jit(jax.vmap(function))(x, coords), expected))


@pytest.mark.parametrize("function", [bfly.sin, lambda a: bfly.factor(a).rcond()])
def test_what_has_no_derivative_raises(framework, function):
    with pytest.raises(NotImplementedError, match="no gradients"):
        jax.grad(lambda a: function(a).sum())(framework.put(np.eye(2)))


def test_without_64_bit_types(framework):
    with jax.enable_x64(False):
        x = bfly.inv(framework.put(np.int32([[2, 0], [0, 4]])))
        assert_close(framework.get(x), np.float32([[0.5, 0], [0, 0.25]]), 2)
        with pytest.raises(TypeError, match="jax_enable_x64"):
            bfly.hash_coords(framework.put(np.zeros((1, 4), np.int32)))


def mesh_of_cpus(mode):
    devices = jax.devices("cpu")
    assert len(devices) > 1
    axis_type = getattr(jax.sharding.AxisType, mode, jax.sharding.AxisType.Explicit)
    return jax.make_mesh((len(devices),), ("batch",), (axis_type,), devices=devices)


def run_where_they_lie(function, mode, *arrays):
    """The results of a program for sharded batches, which is seen to move nothing."""
    mesh, spec = mesh_of_cpus(mode), jax.sharding.PartitionSpec
    specs = tuple(spec("batch") if x.ndim == 3 else spec() for x in arrays)
    given = [
        jax.device_put(x, jax.NamedSharding(mesh, s)) for x, s in zip(arrays, specs, strict=True)
    ]
    with jax.set_mesh(mesh):
        if mode == "shard_map":
            function = jax.shard_map(function, in_specs=specs, out_specs=spec("batch"))
        program = jax.jit(function).lower(*given).compile()
        results = *program(*given), bfly.solve(*given)
    assert not re.search("all-gather|all-to-all|all-reduce|collective-permute", program.as_text())
    for x in results:
        assert x.addressable_shards[0].data.shape[0] == len(x) // mesh.size
    return jax.device_get(results)


@pytest.mark.frameworks("jax-cpu")
@pytest.mark.parametrize("mode", ["Auto", "Explicit", "shard_map"])
@pytest.mark.parametrize("shared", ["", "a", "b"])
def test_a_sharded_batch_is_solved_where_it_lies(framework, mode, shared):
    a = matrices(() if shared == "a" else (20,), N)
    b = values((N, 2) if shared == "b" else (20, N, 2))
    split = 1 if shared == "a" else 0

    def function(a, b, solve=bfly.solve, solve_twice=lambda a, b: bfly.factor(a).solve(b)):
        gradient = jax.grad(lambda a, b: abs(solve(a, b)).sum(), split)(a, b)
        return solve(a, b), solve_twice(a, b), gradient

    expected = jax.jit(lambda a, b: function(a, b, jnp.linalg.solve, jnp.linalg.solve))(a, b)
    assert_all_close(run_where_they_lie(function, mode, a, b), (*expected, expected[0]))


@pytest.mark.frameworks("jax-cpu")
@pytest.mark.parametrize("mode", ["Auto", "Explicit", "shard_map"])
def test_a_sharded_definite_batch_is_solved_where_it_lies(framework, mode):
    a, b = definite((20,), N), values((20, N, 2))

    def with_gradient(function):
        function = partial(function, lower=False)
        return lambda a, b: (*function(a, b), jax.grad(loss_of(function))(a, b))

    *results, _ = run_where_they_lie(with_gradient(every_definite_solver), mode, a, b)
    assert_all_close(results, jax.jit(with_gradient(every_definite_peer))(a, b))
