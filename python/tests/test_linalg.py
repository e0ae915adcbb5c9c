"""solve, inv, slogdet and factor give what numpy.linalg gives, for every kind of array."""

import numpy as np
import pytest
from systems import TYPES, assert_close, matrices, values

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
