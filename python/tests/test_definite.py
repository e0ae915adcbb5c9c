"""assume_a="pos" and cholesky read one triangle, for every kind of array."""

import numpy as np
import pytest
from numpy.linalg import LinAlgError
from systems import TYPES, assert_close, definite, one_triangle, values

import bfly

BOTH_TRIANGLES = pytest.mark.parametrize("lower", [False, True])


@BOTH_TRIANGLES
@pytest.mark.parametrize("dtype", TYPES)
def test_each_type(framework, dtype, lower):
    check_all_solvers(framework, definite((2, 3), 5, dtype), lower)


@pytest.mark.frameworks("numpy", "torch", "cupy")
@pytest.mark.parametrize("dtype", ["float32", "complex128"])
@pytest.mark.parametrize("n", [1, 16, 70])
def test_each_size(framework, dtype, n):
    check_all_solvers(framework, definite((3,), n, dtype), lower=False)


def check_all_solvers(framework, a, lower):
    get, n, how = framework.get, a.shape[-1], {"assume_a": "pos", "lower": lower}
    b, triangle = values((*a.shape[:-1], 2), a.dtype), one_triangle(a, lower)
    given_a, given_b = framework.put(triangle), framework.put(b)
    x, details = bfly.solve(given_a, given_b, return_details=True, **how)
    assert_close(get(x), np.linalg.solve(a, b), n)
    assert (get(details.route) == bfly.Route.CHOLESKY).all()
    assert_close(get(bfly.inv(given_a, **how)), np.linalg.inv(a), n)

    factors = bfly.factor(given_a, **how)
    for trans, matrix in ("N", a), ("T", a.mT), ("C", a):
        assert_close(get(factors.solve(given_b, trans)), np.linalg.solve(matrix, b), n)
    sign, log_abs = map(get, factors.slogdet())
    assert_close(sign * np.exp(log_abs), np.linalg.det(a), n)
    excess = get(factors.rcond()) * np.linalg.cond(a, 1).real
    assert ((excess > 0.99) & (excess < 10)).all()

    root = get(bfly.cholesky(given_a, upper=not lower))
    assert_close(root, np.linalg.cholesky(a, upper=not lower), n)
    assert np.array_equal(root, np.tril(root) if lower else np.triu(root))
    assert get(given_a).tobytes() == triangle.tobytes()


@BOTH_TRIANGLES
@pytest.mark.parametrize("assume_a", ["gen", "general", "pos", "positive definite"])
def test_the_options_are_scipy_s(assume_a, lower):
    linalg = pytest.importorskip("scipy.linalg")
    a, b = values((4, 4), "float64").clip(-1, 1) + 9 * np.eye(4), values((4,), "float64")
    how = {"assume_a": assume_a, "lower": lower}
    assert_close(bfly.solve(a, b, **how), linalg.solve(a, b, **how), 4)


@pytest.mark.frameworks("numpy", "torch", "cupy")
@BOTH_TRIANGLES
def test_the_triangle_is_the_array_s_in_any_layout(framework, lower):
    a, b = definite((4,), 6), values((6,))
    triangle, expected = one_triangle(a, lower), np.linalg.solve(a, b)
    by_columns = framework.put(triangle.mT.copy()).swapaxes(-1, -2)
    strided = framework.put(triangle.repeat(2, -1))[..., ::2]
    for given in by_columns, strided:
        x = bfly.solve(given, framework.put(b), assume_a="pos", lower=lower)
        assert_close(framework.get(x), expected, 6)
        x = bfly.factor(given, assume_a="pos", lower=lower).solve(framework.put(b))
        assert_close(framework.get(x), expected, 6)
        root = bfly.cholesky(given, upper=not lower)
        assert_close(framework.get(root), np.linalg.cholesky(a, upper=not lower), 6)


@pytest.mark.parametrize(("batch", "b_batch"), [((), (4,)), ((3, 1), (4,))], ids=str)
def test_broadcasts_and_wider_types_keep_the_triangle(framework, batch, b_batch):
    a = definite(batch, 3, "float64")
    given = framework.put(one_triangle(a, lower=False))
    factors = bfly.factor(given, assume_a="pos")
    for b in values((*b_batch, 3, 1), "float64"), values((*b_batch, 3, 1)):
        for x in (
            bfly.solve(given, framework.put(b), assume_a="pos"),
            factors.solve(framework.put(b)),
        ):
            assert_close(framework.get(x), np.linalg.solve(a, b), 3)


def test_indefinite_matrices_are_solved_and_semidefinite_ones_flagged(framework):
    a = framework.put(np.array([[[2.0, 1], [0, 2]], [[1, 2], [0, 1]], [[1, 1], [0, 1]]]))
    b = framework.put(np.array([3.0, 3]))
    x, details = bfly.solve(a, b, assume_a="pos", return_details=True)
    assert_close(framework.get(x)[:2], np.ones((2, 2)), 2)
    assert (framework.get(details.info) == 0).tolist() == [True, True, False]
    assert (framework.get(details.route) == bfly.Route.CHOLESKY).tolist() == [True, False, False]
    sign, log_abs = bfly.factor(a[:2], assume_a="pos").slogdet()
    assert_close(framework.get(sign) * np.exp(framework.get(log_abs)), np.array([3.0, -3]), 2)
    with pytest.raises(LinAlgError, match=r"1 of 3 systems: \[2\] is"):
        bfly.solve(a, b, assume_a="pos", strict=True)


@pytest.mark.parametrize("upper", [False, True])
def test_cholesky_raises_or_says_where_it_failed(framework, upper):
    a = definite((2, 3), 9)
    a[0, 1, 7, 7], a[1, 0, 0, 0], a[1, 2, 3, 1], a[1, 2, 1, 3] = -1, 0, np.nan, np.nan
    named = ", ".join(rf"\[{at}\] is not positive definite" for at in ("0, 1", "1, 0", "1, 2"))
    with pytest.raises(LinAlgError, match=f"^3 of 6 systems: {named}$"):
        bfly.cholesky(framework.put(a), upper=upper)
    with pytest.raises(LinAlgError, match=r"^the system is not positive definite$"):
        bfly.cholesky(framework.put(a[0, 1]), upper=upper)
    root, info = map(framework.get, bfly.cholesky(framework.put(a), upper=upper, return_info=True))
    assert info.tolist() == [[0, 8, 0], [1, 0, 4]] and np.isnan(root[info > 0]).all()
    assert_close(root[info == 0], np.linalg.cholesky(a[info == 0], upper=upper), 9)


@pytest.mark.parametrize("shape", [(2, 2), (0, 2, 2), (3, 0, 0)], ids=str)
def test_cholesky_of_integers_and_of_nothing(framework, shape):
    a = np.broadcast_to(4 * np.eye(shape[-1], dtype=int), shape)
    assert_close(framework.get(bfly.cholesky(framework.put(a))), np.linalg.cholesky(a), 2)


def test_cholesky_refuses_what_is_not_square():
    with pytest.raises(LinAlgError, match="must be a square"):
        bfly.cholesky(np.ones((2, 3)))
