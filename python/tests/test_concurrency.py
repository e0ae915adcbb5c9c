"""Threads, streams, and the lives of cached plans."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from systems import assert_close, matrices, values, with_each_outcome

import bfly

N = 8
MORE_THAN_CACHED = 300  # plans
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
    a, b = framework.put(np.eye(2)), framework.put(np.ones((2, MORE_THAN_CACHED)))
    for nrhs in range(1, MORE_THAN_CACHED + 1):
        bfly.solve(a, b[:, :nrhs])


@pytest.mark.frameworks("torch-cuda")
def test_a_cuda_graph_outlasts_the_cache_of_plans(framework):
    import torch

    a, b = framework.put(matrices((50,), N)), values((50, N, 1))
    given_b = framework.put(b)
    graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()

    def solve_in_every_way():
        factors = bfly.factor(a, method="rbt")
        return *bfly.solve(a, given_b, method="rbt", return_info=True), factors.solve(given_b)

    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        solve_in_every_way()  # makes the plans
    with torch.cuda.graph(graph, stream=stream):
        x, info, y = solve_in_every_way()
    fill_the_caches(framework)
    later = matrices((50,), N)
    later[0, 0] = 3 * later[0, 1]
    a.copy_(framework.put(later))
    graph.replay()
    assert (framework.get(info) != 0).tolist() == [True] + [False] * 49
    assert np.isnan(framework.get(y)[0]).all()
    for answer in x, y:
        assert_close(framework.get(answer)[1:], np.linalg.solve(later[1:], b[1:]), N)


@pytest.mark.frameworks("torch-cuda")
def test_a_capture_without_a_plan_is_refused(framework):
    import torch

    a = framework.put(matrices((2,), 37))
    with torch.cuda.graph(torch.cuda.CUDAGraph()):
        copy = a.clone()
        with pytest.raises(RuntimeError, match="must run once"):
            bfly.inv(copy)


@pytest.mark.frameworks("cupy")
def test_capture_with_cupy(framework):
    import cupy

    a = framework.put(with_each_outcome())
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        bfly.inv(a, return_info=True)
        stream.begin_capture()
        x = bfly.inv(a)
        graph = stream.end_capture()
        fill_the_caches(framework)
        graph.launch()
        assert np.isnan(framework.get(x)).all((1, 2)).tolist() == [False, True, True]


@pytest.mark.frameworks("torch-cuda")
def test_factors_come_from_pytorch_s_allocator_with_no_wait(framework):
    import torch

    a = framework.put(matrices((500,), N))

    def factor_and_drop():
        bfly.slogdet(a)
        factors, _ = bfly.factor(a, return_info=True)
        factors.rcond()
        return torch.cuda.memory_allocated()

    factor_and_drop()  # loads the kernels and fills the allocator, either of which may wait
    torch.cuda._sleep(DELAY_CYCLES)
    assert factor_and_drop() - torch.cuda.memory_allocated() > 2 * a.nbytes  # a copy, and factors
    assert not torch.cuda.current_stream().query()
