"""solve, inv, slogdet and factor give what numpy.linalg gives, for every kind of array."""

import pickle

import numpy as np
import pytest
from systems import TYPES, assert_close, matrices, values, with_each_outcome

import bfly

TRANSPOSES = {"N": lambda a: a, "T": lambda a: a.mT, "C": lambda a: a.conj().mT}
N = 3
SHAPES = [  # the batch of a, and all of b
    ((), (N,)),
    ((), (N, 2)),
    ((N,), (N,)),  # one vector, although it could be one number per system
    ((N,), (N, N)),  # one matrix, although it could be one vector per system
    ((), (4, 5, N, 2)),
    ((1,), (4, N, 1)),
    ((4, 1), (5, N, 2)),
    ((5,), (4, 5, N, 2)),
    ((4, 5), (5, N, 2)),
    ((0,), (N,)),
    ((1,), (0, N, 2)),
    ((4,), (4, N, 0)),
]


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("n", [1, 7, 70])
@pytest.mark.frameworks("numpy", "torch", "cupy")
def test_each_size(framework, dtype, n):
    check_all_solvers(framework, matrices((2, 3), n, dtype), values((2, 3, n, 2), dtype))


@pytest.mark.parametrize("dtype", TYPES)
def test_each_type(framework, dtype):
    check_all_solvers(framework, matrices((33,), 5, dtype), values((33, 5, 2), dtype))


def check_all_solvers(framework, a, b):
    put, get, n = framework.put, framework.get, a.shape[-1]
    given_a, given_b = put(a), put(b)
    assert_close(get(bfly.solve(given_a, given_b)), np.linalg.solve(a, b), n)
    assert_close(get(bfly.inv(given_a)), np.linalg.inv(a), n)
    factors = bfly.factor(given_a)
    for trans, op in TRANSPOSES.items():
        assert_close(get(factors.solve(given_b, trans=trans)), np.linalg.solve(op(a), b), n)
    result, expected = bfly.slogdet(given_a), np.linalg.slogdet(a)
    assert_close(get(result.sign), expected.sign, n)
    assert_close(np.exp(get(result.logabsdet)), np.exp(expected.logabsdet), n)
    assert_close(get(bfly.det(given_a)), np.linalg.det(a), n)
    sign, log_abs = map(get, factors.slogdet())
    assert_close(sign * np.exp(log_abs), np.linalg.det(a), n)
    excess = get(factors.rcond()) * np.linalg.cond(a, 1).real  # the estimate bounds it from above
    assert ((excess > 0.99) & (excess < 10)).all()
    assert np.array_equal(get(given_a), a) and np.array_equal(get(given_b), b)


@pytest.mark.parametrize(("batch", "b_shape"), SHAPES, ids=str)
def test_shapes_broadcast(framework, batch, b_shape):
    a, b = matrices(batch, N), values(b_shape)
    expected = np.linalg.solve(a, b)
    x, info = bfly.solve(framework.put(a), framework.put(b), return_info=True)
    assert_close(framework.get(x), expected, N)
    solved = np.zeros(np.broadcast_shapes(batch, b_shape[:-2]), np.int32)
    np.testing.assert_array_equal(framework.get(info), solved, strict=True)
    assert_close(framework.get(bfly.factor(framework.put(a)).solve(framework.put(b))), expected, N)


@pytest.mark.parametrize("shape", [(0, 3, 3), (2, 0, 0)])
def test_empty_matrices(framework, shape):
    a, b = np.zeros(shape, np.complex64), np.zeros(shape[-1], np.complex64)
    put, get = framework.put, framework.get
    assert_close(get(bfly.inv(put(a))), np.linalg.inv(a), 1)
    assert_close(get(bfly.factor(put(a)).solve(put(b))), np.linalg.solve(a, b), 1)
    for part, expected in zip(bfly.slogdet(put(a)), np.linalg.slogdet(a), strict=True):
        np.testing.assert_array_equal(get(part), expected, strict=True)
    assert np.array_equal(get(bfly.factor(put(a)).rcond()), np.ones(shape[0]))


@pytest.mark.parametrize(
    ("a_type", "b_type"),
    [
        ("float32", "float64"),
        ("float32", "complex64"),
        ("complex64", "float64"),
        ("int8", "float32"),
        ("bool", "int64"),
    ],
)
def test_types_promote(framework, a_type, b_type):
    a = np.array([[[1, 1], [0, 1]], [[0, 1], [1, 1]]], a_type)
    b = np.array([3, 5], b_type)
    expected = np.linalg.solve(a, b)
    a, b = framework.put(a), framework.put(b)
    assert_close(framework.get(bfly.solve(a, b)), expected, 2)
    assert_close(framework.get(bfly.factor(a).solve(b)), expected, 2)


def test_lists_and_scalar_results():
    assert_close(bfly.solve([[0, 5], [-2, 0]], [10, 6]), np.array([-3.0, 2.0]), 2)
    sign, log_abs = bfly.slogdet([[0, 5], [2, 0]])
    assert type(sign) is type(log_abs) is np.float64
    assert (sign, log_abs) == (-1, pytest.approx(np.log(10), rel=1e-15))


def test_slogdet_of_bad_matrices_does_not_raise(framework):
    a = np.array([2 * np.eye(2), np.ones((2, 2)), np.zeros((2, 2)), [[1, np.nan], [0, 1]]])
    sign, log_abs = bfly.slogdet(framework.put(a))
    np.testing.assert_array_equal(framework.get(sign), [1, 0, 0, np.nan])
    np.testing.assert_allclose(framework.get(log_abs), [np.log(4), -np.inf, -np.inf, np.nan])


@pytest.mark.frameworks("numpy", "torch", "cupy")
def test_factors_outlast_changes_to_the_matrix(framework):
    a, b = matrices((4,), N), values((N,))
    given = framework.put(a)
    factors = bfly.factor(given)
    given[...] = framework.put(matrices((4,), N))
    assert_close(framework.get(factors.solve(framework.put(b))), np.linalg.solve(a, b), N)


def test_slogdet_flags_a_zero_pivot_that_rounding_hides(framework):
    a = framework.put(np.array([[[1, 2], [3, 6]], [[1, 2], [3, 4]]]))
    (sign, log_abs), info = bfly.slogdet(a, return_info=True)
    assert (framework.get(info) != bfly.Info.SOLVED).tolist() == [True, False]
    assert (framework.get(sign)[1], framework.get(log_abs)[1]) == (-1, pytest.approx(np.log(2)))


@pytest.mark.parametrize("method", ["rbt", "pivot", "nopiv"])
def test_details_show_the_method(framework, method):
    a, b = matrices((2, 3), 12) + 4 * np.eye(12), values((2, 3, 12, 1))
    route = bfly.Route[{"pivot": "PARTIAL_PIVOTING"}.get(method, method.upper())]
    given_a, given_b = framework.put(a), framework.put(b)
    factors, of_factor = bfly.factor(given_a, method=method, return_details=True)
    x, of_solve = bfly.solve(given_a, given_b, method=method, return_details=True)
    _, of_inv = bfly.inv(given_a, method=method, return_details=True)
    _, of_factored = factors.solve(given_b, return_details=True)
    assert_close(framework.get(x), np.linalg.solve(a, b), 12)
    for details in of_factor, of_solve, of_inv, of_factored:
        details = bfly.Details(*map(framework.get, details))
        assert {part.shape for part in details} == {(2, 3)}
        assert (details.info == 0).all() and (details.route == route).all()
        assert ((details.backward_error > 0) & (details.backward_error < 1e-14)).all()
        assert np.isin(details.refinements, [0, 1, 2]).all()


def test_details_of_bad_systems_come_without_an_error(framework):
    a, b = framework.put(with_each_outcome()), framework.put(np.ones(2))
    _, info, details = bfly.solve(a, b, return_info=True, return_details=True)
    assert framework.get(info).tolist() == framework.get(details.info).tolist() == [0, 1, 3]
    assert np.isnan(framework.get(details.backward_error)).tolist() == [False, False, True]


def test_a_factorization_cannot_be_pickled(framework):
    with pytest.raises(TypeError, match="cannot pickle"):
        pickle.dumps(bfly.factor(framework.put(np.eye(2))))


def test_the_tolerance_bounds_the_estimated_error(framework):
    """The first system has condition 1e4, which costs single precision about four digits."""
    u, v = np.linalg.qr(values((2, 2, 20, 20), "float64"))[0]
    a = (u * np.array([np.logspace(0, -4, 20), np.ones(20)])[:, None] @ v).astype("float32")
    b = values((2, 20, 1), "float32")
    exact = np.linalg.solve(a.astype(float), b)
    given_a, given_b = framework.put(a), framework.put(b)
    for tolerance in None, 1e-6:
        factors, _ = bfly.factor(given_a, tolerance=tolerance, return_info=True)
        for x, details in (
            bfly.solve(given_a, given_b, tolerance=tolerance, return_details=True),
            factors.solve(given_b, return_details=True),
        ):
            error = abs(framework.get(x) - exact).max((1, 2)) / abs(exact).max((1, 2))
            estimate = framework.get(details.error)
            assert not framework.get(details.info).any()
            assert (estimate <= (tolerance or 1e-2)).all() and (error <= 10 * estimate).all()
