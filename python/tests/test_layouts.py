"""Any layout gives the right answer, and those that bfly can describe are not copied."""

import tracemalloc

import numpy as np
import pytest
from systems import assert_close, matrices, values

import bfly

N = 16
BATCH = (6, 40)


def laid_out(framework, x, room, view):
    """x as a view into an array of the shape `room`, with NaN wherever x is not."""
    padded = np.full(room, np.nan, x.dtype)
    view(padded)[...] = x
    return view(framework.put(padded))


# From the number of columns: the shape of the memory, and the view of it.
DIRECT = {
    "rows": lambda m: ((*BATCH, N, m), lambda x: x),
    "columns": lambda m: ((*BATCH, m, N), lambda x: x.swapaxes(-1, -2)),
    "padded rows": lambda m: ((*BATCH, N + 2, m + 3), lambda x: x[..., 1:-1, 1:-2]),
    "padded columns": lambda m: ((*BATCH, m, N + 1), lambda x: x[..., 1:].swapaxes(-1, -2)),
    "every other system": lambda m: ((6, 80, N, m), lambda x: x[:, ::2]),
    "interleaved systems": lambda m: ((N, *BATCH, m), lambda x: x.swapaxes(0, 1).swapaxes(1, 2)),
}
COPIED = {
    "no unit stride": lambda m: ((*BATCH, N, 2 * m), lambda x: x[..., ::2]),
    "two batch strides": lambda m: ((6, 41, N, m), lambda x: x[:, 1:]),
}


@pytest.mark.frameworks("numpy", "torch", "cupy")
@pytest.mark.parametrize("nrhs", [1, 3])
@pytest.mark.parametrize("layout", [*DIRECT, *COPIED])
def test_layouts_give_the_same_answer(framework, layout, nrhs):
    describe = (DIRECT | COPIED)[layout]
    a, b = matrices(BATCH, N), values((*BATCH, N, nrhs))
    given_a = laid_out(framework, a, *describe(N))
    given_b = laid_out(framework, b, *describe(nrhs))
    assert_close(framework.get(bfly.solve(given_a, given_b)), np.linalg.solve(a, b), N)
    assert_close(framework.get(bfly.inv(given_a)), np.linalg.inv(a), N)


def peak_bytes(a, b):
    bfly.solve(a, b)
    tracemalloc.start()
    try:
        bfly.solve(a, b)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.frameworks("numpy")
@pytest.mark.parametrize("layout", [*DIRECT, *COPIED])
def test_only_indescribable_layouts_are_copied(framework, layout):
    a, b = matrices(BATCH, N), values((N,))
    extra = peak_bytes(laid_out(framework, a, *(DIRECT | COPIED)[layout](N)), b) - peak_bytes(a, b)
    assert (extra > a.nbytes / 2) == (layout in COPIED)


def test_a_shared_matrix_is_not_copied():
    a, b = matrices(BATCH, N), values((*BATCH, N, 1))
    limit = peak_bytes(a, b) + a.nbytes / 2
    assert peak_bytes(a[0, 0], b) < limit
    assert peak_bytes(np.broadcast_to(a[0, 0], a.shape), b) < limit


def unaligned(a):
    return np.frombuffer(b"\0" + a.tobytes(), a.dtype, offset=1).reshape(a.shape)


def field_of_records(a):
    records = np.zeros(a.shape, [("value", a.dtype), ("tag", np.float64)])
    records["value"] = a
    return records["value"]


@pytest.mark.parametrize(
    "odd",
    [
        lambda a: a[::-1],
        lambda a: a[:, ::-1, ::-1],
        lambda a: a.astype(a.dtype.newbyteorder()),
        lambda a: np.broadcast_to(a[0], a.shape),
        np.asfortranarray,
        unaligned,
        field_of_records,
    ],
)
def test_numpy_oddities(odd):
    a, b = odd(matrices((5,), 4)), odd(values((5, 4, 2)))
    # Copies, because numpy.linalg misreads strides that are no multiple of the element's size.
    assert_close(bfly.solve(a, b), np.linalg.solve(a.copy(), b.copy()), 4)


@pytest.mark.frameworks("torch")
def test_lazy_conjugation_and_negation(framework):
    a, b = matrices((5,), 4), values((5, 4, 2))
    lazy_a, lazy_b = framework.put(a).mH, framework.put(b).conj()
    assert lazy_a.is_conj() and lazy_b.is_conj()
    expected = np.linalg.solve(a.conj().mT, b.conj())
    assert_close(framework.get(bfly.solve(lazy_a, lazy_b)), expected, 4)
    x = bfly.solve(framework.put(a), lazy_b)
    assert_close(framework.get(x), np.linalg.solve(a, b.conj()), 4)
    x = bfly.solve(lazy_a, framework.put(b))
    assert_close(framework.get(x), np.linalg.solve(a.conj().mT, b), 4)
    assert_close(framework.get(bfly.factor(lazy_a).solve(lazy_b)), expected, 4)

    negated = framework.put(np.array([[2j]])).conj().imag  # of a layout that needs no copy
    assert negated.is_neg()
    assert_close(framework.get(bfly.inv(negated)), np.array([[-0.5]]), 1)
    one = framework.put(np.ones((1, 1)))
    assert_close(framework.get(bfly.solve(negated, one)), np.array([[-0.5]]), 1)
    assert_close(framework.get(bfly.solve(one, negated)), np.array([[-2.0]]), 1)
