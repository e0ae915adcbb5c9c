"""PyTorch's gradients agree with finite differences, and nothing is detached in silence."""

from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from systems import assert_close, definite, matrices, one_triangle, values

import bfly

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.frameworks("torch")
DOUBLES = ["float64", "complex128"]


def check(framework, function, *arrays):
    tensors = [framework.put(x).requires_grad_() for x in arrays]
    fast = tensors[0].is_cuda  # random projections, not every entry: each costs a launch
    assert torch.autograd.gradcheck(function, tensors, fast_mode=fast, check_forward_ad=True)
    assert torch.autograd.gradgradcheck(function, tensors, fast_mode=True, check_fwd_over_rev=True)


@pytest.mark.parametrize("dtype", DOUBLES)
@pytest.mark.parametrize(
    ("batch", "b_shape"), [((), (3,)), ((3,), (3,)), ((), (2, 3, 2)), ((2, 1), (2, 3, 1))], ids=str
)
def test_solve(framework, dtype, batch, b_shape):
    check(framework, bfly.solve, matrices(batch, 3, dtype), values(b_shape, dtype))


@pytest.mark.parametrize("dtypes", [DOUBLES, DOUBLES[::-1]], ids=str)
def test_solve_of_real_with_complex(framework, dtypes):
    check(framework, bfly.solve, matrices((2,), 3, dtypes[0]), values((3, 2), dtypes[1]))


@pytest.mark.parametrize("dtype", DOUBLES)
@pytest.mark.parametrize("trans", "NTC")
@pytest.mark.parametrize("batch", [(), (2,)], ids=str)
def test_factored_solve(framework, dtype, trans, batch):
    a, b = matrices(batch, 3, dtype), values((2, 3, 2), dtype)
    check(framework, lambda a, b: bfly.factor(a).solve(b, trans), a, b)


@pytest.mark.parametrize("dtype", DOUBLES)
@pytest.mark.parametrize(
    "function", [bfly.inv, bfly.slogdet, bfly.det, lambda a: bfly.factor(a).slogdet()]
)
def test_inverses_and_determinants(framework, function, dtype):
    check(framework, function, matrices((2,), 3, dtype))


ON_ONE_TRIANGLE = {
    "solve": lambda a, b, **how: bfly.solve(a, b, **how),
    "inv": lambda a, b, **how: bfly.inv(a, **how),
    "factored": lambda a, b, **how: bfly.factor(a, **how).solve(b, "T"),
    "slogdet": lambda a, b, **how: bfly.factor(a, **how).slogdet(),
    "cholesky": lambda a, b, assume_a, lower: bfly.cholesky(a, upper=not lower),
}


@pytest.mark.parametrize("dtype", DOUBLES)
@pytest.mark.parametrize("lower", [False, True])
@pytest.mark.parametrize("name", ON_ONE_TRIANGLE)
def test_one_triangle(framework, name, lower, dtype):
    function = partial(ON_ONE_TRIANGLE[name], assume_a="pos", lower=lower)
    # gradcheck would spread a NaN from one part of an entry to the other.
    a = np.nan_to_num(one_triangle(definite((2,), 3, dtype), lower), nan=7)
    check(framework, function, a, values((3, 2), dtype))


def test_only_b_requires_gradients(framework):
    a = matrices((2,), 3, "float64")
    b = framework.put(values((2, 3, 1), "float64")).requires_grad_()
    x, info = bfly.solve(framework.put(a), b, return_info=True)
    x.sum().backward()
    assert not info.requires_grad
    assert_close(framework.get(b.grad), np.linalg.solve(a.mT, np.ones((3, 1))), 3)


def test_elementwise_functions_refuse_gradients(framework):
    x = framework.put(np.zeros(3)).requires_grad_()
    for function in (bfly.sin, bfly.cos, bfly.sincos, lambda x: bfly.conj_mul_div(x, x, x)):
        with pytest.raises(NotImplementedError, match="no gradients"):
            function(x)
    with torch.no_grad():
        assert bfly.cos(x).tolist() == [1, 1, 1]


@pytest.mark.parametrize("function", [bfly.sin, lambda a: bfly.factor(a).rcond()])
def test_what_has_no_derivative_raises_in_every_mode(framework, function):
    a = framework.put(np.eye(2))
    with pytest.raises(NotImplementedError, match="no gradients"):
        torch.func.jvp(function, (a,), (a,))
    with pytest.raises(NotImplementedError, match="no gradients"):
        torch.func.grad(lambda a: function(a).sum())(a)


def test_details_are_not_differentiable(framework):
    a = framework.put(matrices((2,), 3, "float64")).requires_grad_()
    x, details = bfly.inv(a, return_details=True)
    assert x.requires_grad and not any(part.requires_grad for part in details)


@pytest.mark.parametrize("name", ["solve", "inv", "det"])
@pytest.mark.parametrize("outer", ["jacfwd", "jacrev"])
@pytest.mark.parametrize("inner", ["jacfwd", "jacrev"])
def test_second_derivatives_by_torch_func(framework, name, outer, inner):
    a = framework.put(matrices((2,), 2, "float64"))

    def second_derivative(library):
        function = getattr(library, name)
        of_a = (lambda a: function(a, a.sin())) if name == "solve" else function
        return framework.get(getattr(torch.func, outer)(getattr(torch.func, inner)(of_a))(a))

    if name == "solve":  # PyTorch's own has no second derivative in forward mode
        expected = second_derivative(SimpleNamespace(solve=lambda a, b: torch.linalg.inv(a) @ b))
    elif name == "det":
        by_rule = lambda a: a[:, 0, 0] * a[:, 1, 1] - a[:, 0, 1] * a[:, 1, 0]  # noqa: E731
        expected = second_derivative(SimpleNamespace(det=by_rule))
    else:
        expected = second_derivative(torch.linalg)
    assert_close(second_derivative(bfly), expected, 2)
