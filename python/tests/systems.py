"""Random systems, and the judge of their answers, and a way to run a script."""

import subprocess
import sys
import textwrap

import numpy as np

TYPES = ["float32", "float64", "complex64", "complex128"]
LAPACK_RATIO = 30  # LAPACK's tests pass an error of this many n eps, at condition 1

_random = np.random.default_rng(1)


def values(shape, dtype="complex128"):
    x = _random.standard_normal(shape)
    if np.dtype(dtype).kind == "c":
        x = x + 1j * _random.standard_normal(shape)
    return np.asarray(x, dtype)


def matrices(batch, n, dtype="complex128"):
    """Unsymmetric, of condition 2, and with no help from the diagonal."""
    q, _ = np.linalg.qr(values((*batch, n, n), dtype))
    return (q * np.linspace(1, 2, n)).astype(dtype)


def assert_close(x, expected, n):
    """The same shape and type, and the same values up to the rounding of a solve of order n."""
    assert (x.shape, x.dtype) == (expected.shape, expected.dtype)
    tolerance = LAPACK_RATIO * n * np.finfo(x.dtype).eps * np.abs(expected).max(initial=0)
    np.testing.assert_allclose(x, expected, rtol=0, atol=tolerance, equal_nan=False)


def with_each_outcome(dtype="float64"):
    """A solved, an ill-conditioned and a singular matrix."""
    ill = [[1, 1], [1, 1 + 2 * np.finfo(dtype).eps]]
    return np.array([[[0, 2], [4, 0]], ill, np.zeros((2, 2))], dtype)


def run_script(script, *arguments):
    """What a new interpreter prints, once it is seen to exit with 0."""
    command = [sys.executable, "-c", textwrap.dedent(script), *arguments]
    done = subprocess.run(command, capture_output=True, text=True, timeout=1200)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()
