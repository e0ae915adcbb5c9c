"""The elementwise functions reach the right C function, with the right shapes and types."""

import numpy as np
import pytest
from systems import values

import bfly


def hash_of(row):
    h = 14695981039346656037
    for value in row:
        h = (h ^ (int(value) % 2**32)) * 1099511628211 % 2**64
    return (h >> 60) ^ (h % 2**60)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_trigonometry(framework, dtype):
    x = 100 * values((7, 9), dtype)
    given = framework.put(x).T
    results = bfly.sin(given), bfly.cos(given), *bfly.sincos(given)
    for result, function in zip(map(framework.get, results), [np.sin, np.cos] * 2, strict=True):
        exact = function(x.T.astype(np.longdouble))
        assert (result.shape, result.dtype) == (exact.shape, dtype)
        assert (abs(result - exact) <= 2 * np.spacing(abs(result))).all()
    assert np.array_equal(framework.get(given), x.T)


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
@pytest.mark.parametrize("delta", [0, 0.5])
def test_conj_mul_div(framework, dtype, delta):
    a, b, c = values((4, 5), dtype), values((5,), "float32"), values((4, 1), dtype)
    result = framework.get(bfly.conj_mul_div(*map(framework.put, (a, b, c)), delta=delta))
    a, b, c = (x.astype(np.clongdouble) for x in (a, b, c))
    exact = a.conj() * b * c.conj() / (abs(c) ** 2 + delta)
    assert (result.shape, result.dtype) == (exact.shape, dtype)
    unit_roundoff = np.finfo(dtype).eps / 2
    assert (abs(result - exact) <= 8 * unit_roundoff * abs(exact)).all()


def test_hashes(framework):
    coords = np.int32([[0, 0, 0, 0], [1, -2, 3, -4], [7, 2**31 - 1, -(2**31), 5]])
    offsets = np.int32([[0, 0, 0], [1, -1, 2]])
    expected = [[hash_of(row) for row in coords + np.int32([0, *offset])] for offset in offsets]
    given = framework.put(coords)
    assert framework.get(bfly.hash_coords(given)).tolist() == expected[0]
    assert framework.get(bfly.hash_coords(given, framework.put(offsets))).tolist() == expected


def test_scalars_and_empty_arrays():
    assert type(bfly.cos(0)) is np.float64 and bfly.cos(0) == 1
    assert bfly.conj_mul_div(1j, 2, 1) == -2j
    assert bfly.sin(np.zeros((0, 3))).shape == (0, 3)
    assert bfly.hash_coords(np.zeros((2, 4), np.int32), np.zeros((0, 3), np.int32)).shape == (0, 2)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: bfly.sin([1j]), TypeError, "x must be real"),
        (lambda: bfly.conj_mul_div(1, 1, 1, -1), ValueError, "delta"),
        (lambda: bfly.conj_mul_div(1, 1, 1, np.nan), ValueError, "delta"),
        (lambda: bfly.conj_mul_div([1, 2], [1, 2, 3], 1), ValueError, r"a \(2,\) and b \(3,\)"),
        (lambda: bfly.hash_coords(np.zeros((2, 4))), TypeError, "coords must be int32"),
        (lambda: bfly.hash_coords(np.int32([[1, 2, 3]])), ValueError, r"coords .* \(\.\.\., 4\)"),
    ],
)
def test_bad_arguments(call, error, message):
    with pytest.raises(error, match=message):
        call()
