"""The programs in examples/python do what they say."""

import re
import runpy
from pathlib import Path

import numpy as np
import pytest
from systems import assert_close, matrices, run_script, values

EXAMPLES = Path(__file__).parents[2] / "examples" / "python"


def numbers_printed_by(example, *arguments):
    script = f"import runpy; runpy.run_path({str(EXAMPLES / example)!r}, run_name='__main__')"
    return [float(x) for x in re.findall(r"-?\d[\d.e+-]*", run_script(script, *arguments))]


@pytest.mark.frameworks("torch")
def test_the_beamformer_learns(framework):
    before, after = numbers_printed_by("beamformer.py", str(framework.put(np.ones(1)).device))
    assert after > before + 3  # twice the power


@pytest.fixture
def stiff_odes(framework):
    pytest.importorskip("diffrax")
    jax = pytest.importorskip("jax")
    with jax.default_device(framework.put(np.ones(1)).device):
        yield lambda name: runpy.run_path(str(EXAMPLES / "stiff_odes.py"), run_name=name)


@pytest.mark.frameworks("jax")
def test_the_stiff_odes_agree_with_scipy(framework, stiff_odes):
    from scipy.integrate import solve_ivp

    def robertson(t, y, rate):
        first, last = -rate * y[0] + 1e4 * y[1] * y[2], 3e7 * y[1] ** 2
        return [first, -first - last, last]

    example = stiff_odes("__main__")
    for rate, end in zip(example["rates"][::99].tolist(), example["ends"][::99], strict=True):
        peer = solve_ivp(
            robertson, (0, 40), [1, 0, 0], "Radau", args=[rate], rtol=1e-10, atol=1e-14
        )
        np.testing.assert_allclose(end, peer.y[:, -1], rtol=1e-6)


@pytest.mark.frameworks("jax")
def test_the_linear_solver_has_gradients(framework, stiff_odes):
    import jax
    import lineax

    def gradients(solver):
        def loss(a, b):
            return abs(lineax.linear_solve(lineax.MatrixLinearOperator(a), b, solver).value).sum()

        return jax.jit(jax.grad(loss, (0, 1)))(a, b)

    a, b = framework.put(matrices((), 4)), framework.put(values((4,)))
    for x, y in zip(
        gradients(stiff_odes("example")["Bfly"]()), gradients(lineax.LU()), strict=True
    ):
        assert_close(framework.get(x), framework.get(y), 4)
