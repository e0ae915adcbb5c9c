"""Threads, streams, and the lives of cached plans."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from systems import assert_close, matrices, values

import bfly
from bfly._plans import CACHED_PLANS

N = 8
DELAY_CYCLES = 500_000_000  # about a quarter of a second


def test_threads_share_factors(framework):
    a = matrices((200,), N)
    given = framework.put(a)
    factors = bfly.factor(given)

    def solve_repeatedly(b):
        for _ in range(10):
            for x in bfly.solve(given, framework.put(b)), factors.solve(framework.put(b)):
                assert_close(framework.get(x), np.linalg.solve(a, b), N)

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(solve_repeatedly, values((3, 200, N, 1))))


@pytest.mark.frameworks("numpy", "torch", "cupy")
def test_threads_get_their_own_outcomes(framework):
    def fail_repeatedly(system):
        a = matrices((3,), N)
        a[system] = 0
        a = framework.put(a)
        for _ in range(100):
            with pytest.raises(np.linalg.LinAlgError, match=rf"^1 of 3 systems: \[{system}\]"):
                bfly.solve(a, a)

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(fail_repeatedly, range(3)))


def test_the_gil_is_released():
    """With no forced switches, the other thread runs only if a call lets go of the GIL."""
    a, b = matrices((100,), 64), values((64,))
    bfly.solve(a, b, return_info=True)
    gate, ran = threading.Lock(), []
    gate.acquire()
    other = threading.Thread(target=lambda: ran.append(gate.acquire()))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        other.start()
        gate.release()
        assert any(bfly.solve(a, b, return_info=True) and ran for _ in range(1000))
    finally:
        sys.setswitchinterval(interval)
        other.join()


@pytest.mark.frameworks("numpy", "torch")
def test_factors_outlast_the_cache_of_plans(framework):
    a, b = matrices((2,), 2), values((2, 1000))
    factors = bfly.factor(framework.put(a))
    given = framework.put(b)
    for nrhs in range(1, 400):
        x = factors.solve(given[:, :nrhs])
    assert_close(framework.get(x), np.linalg.solve(a, b[:, :nrhs]), 2)


@pytest.mark.frameworks("numpy", "torch", "cupy")
def test_workspaces_of_the_queue_and_of_the_framework(framework):
    """The first and last fit the workspace that a queue keeps, and the second does not."""
    for n in 2, 400, 3:
        a, b = matrices((2,), n), values((n,))
        x = bfly.solve(framework.put(a), framework.put(b))
        assert_close(framework.get(x), np.linalg.solve(a, b), n)


def late_systems():
    """a needs a conversion and b a copy, so that temporaries are at stake too."""
    a, b = matrices((500,), N, "complex64"), values((500, N, 4))
    return a, b, np.linalg.solve(a, b[..., ::2])


def check_order_on_stream(framework, delay, is_done):
    """The inputs are written behind a delay and spoilt just after the call, on the same stream."""
    a, b, expected = late_systems()
    source, b = framework.put(a), framework.put(b)
    a = framework.put(np.zeros_like(a))

    def solve_between_writes():
        a[...] = source
        x, info = bfly.solve(a, b[..., ::2], return_info=True)
        a[...] = 0
        return x, info

    solve_between_writes()  # loads the kernels and fills the allocator, either of which may wait
    delay()
    x, info = solve_between_writes()
    assert not is_done()
    assert not framework.get(info).any()
    assert_close(framework.get(x), expected, N)

    bfly.solve(source, source)
    delay()
    a[1:] = source[1:]
    with pytest.raises(np.linalg.LinAlgError, match=r"^1 of 500 systems: \[0\] is singular$"):
        bfly.solve(a, source)  # waits, although it watches for the outcomes only briefly


@pytest.mark.frameworks("torch-cuda")
def test_torch_streams(framework):
    import torch

    for stream in torch.cuda.Stream(), torch.cuda.default_stream():
        with torch.cuda.stream(stream):
            check_order_on_stream(framework, lambda: torch.cuda._sleep(DELAY_CYCLES), stream.query)


@pytest.mark.frameworks("cupy")
def test_cupy_streams(framework):
    import cupy

    spin = cupy.RawKernel(
        'extern "C" __global__ void spin(long long cycles) {'
        "  for (long long end = clock64() + cycles; clock64() < end;) {} }",
        "spin",
    )
    with cupy.cuda.Stream(non_blocking=True) as stream:
        check_order_on_stream(
            framework, lambda: spin((1,), (1,), (np.int64(DELAY_CYCLES),)), lambda: stream.done
        )


@pytest.mark.frameworks("jax-cuda")
def test_jax_does_not_wait(framework):
    import jax

    @jax.jit
    def late(a, start):
        steps = jax.lax.fori_loop(0, 50, lambda _, x: jax.numpy.sin(x), start, unroll=False)
        return jax.numpy.where(steps.max() < 2, a, 0)

    a, b, expected = late_systems()
    a, b = framework.put(a), framework.put(b[..., ::2])
    start = jax.numpy.ones(2**27, "float64")
    jax.block_until_ready(bfly.solve(late(a, start), b, return_info=True))
    x, _ = bfly.solve(late(a, start), b, return_info=True)
    assert not x.is_ready()
    assert_close(framework.get(x), expected, N)


def fill_the_caches(framework):
    a, b = framework.put(np.eye(2)), framework.put(np.ones((2, CACHED_PLANS)))
    for nrhs in range(1, CACHED_PLANS + 1):
        bfly.solve(a, b[:, :nrhs])


@pytest.mark.frameworks("torch-cuda")
def test_capture_in_a_cuda_graph(framework):
    import torch

    a, b = framework.put(matrices((50,), N)), values((50, N, 1))
    given_b = framework.put(b)
    graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()
    fill_the_caches(framework)  # evicting a plan would free memory, which ends a capture
    with torch.cuda.stream(stream):
        bfly.solve(a, given_b)  # makes the plan
    with torch.cuda.graph(graph, stream=stream):
        x, _ = bfly.solve(a, given_b, return_info=True)
    later = matrices((50,), N)
    a.copy_(framework.put(later))
    graph.replay()
    assert_close(framework.get(x), np.linalg.solve(later, b), N)
