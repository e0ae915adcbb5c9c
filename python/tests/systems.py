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


def definite(batch, n, dtype="complex128"):
    """Hermitian, of condition 4."""
    q = matrices(batch, n, dtype)
    return completed(q @ q.conj().mT, lower=True)


def completed(a, lower):
    """The Hermitian matrices that one triangle stands for, in any framework's arrays."""
    a = a if lower else a.mT.conj()
    tril = type(a).tril if hasattr(a, "tril") else a.__array_namespace__().tril
    return tril(a, -1) + tril(a, -1).mT.conj() + (tril(a) - tril(a, -1)).real


def one_triangle(a, lower):
    """a, with NaN in all that must not be read."""
    n, a = a.shape[-1], a.copy()
    a[..., np.tri(n, k=-1, dtype=bool).T if lower else np.tri(n, k=-1, dtype=bool)] = np.nan
    if a.dtype.kind == "c":
        a.imag[..., range(n), range(n)] = np.nan
    return a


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
