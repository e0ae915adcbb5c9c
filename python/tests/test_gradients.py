"""PyTorch's gradients agree with finite differences, and nothing is detached in silence."""

import numpy as np
import pytest
from systems import assert_close, matrices, values

import bfly

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.frameworks("torch")
DOUBLES = ["float64", "complex128"]


def check(framework, function, *arrays):
    tensors = [framework.put(x).requires_grad_() for x in arrays]
    fast = tensors[0].is_cuda  # random projections, not every entry: each costs a launch
    assert torch.autograd.gradcheck(function, tensors, fast_mode=fast)
    assert torch.autograd.gradgradcheck(function, tensors, fast_mode=True)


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
@pytest.mark.parametrize("function", [bfly.inv, bfly.slogdet])
def test_inv_and_slogdet(framework, function, dtype):
    check(framework, function, matrices((2,), 3, dtype))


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


@pytest.mark.parametrize("function", [bfly.inv, lambda b: bfly.solve(b.detach(), b)])
def test_forward_mode_is_refused(framework, function):
    a = framework.put(np.eye(2))
    with (
        torch.autograd.forward_ad.dual_level(),
        pytest.raises(NotImplementedError, match="tangent"),
    ):
        function(torch.autograd.forward_ad.make_dual(a, a))
