"""Times bfly.solve, checks on, beside the solve of NumPy, PyTorch or JAX. The last two on a GPU."""

import argparse
import ctypes
import statistics
import time
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np

import bfly
from bfly import _core

Array: TypeAlias = Any
Solve: TypeAlias = Callable[[Array, Array], Array]
ROUNDS = 7
BATCHES_PER_ROUND = 10
CALLS_PER_ROUND = 1000  # of the smallest system
JUDGED_SYSTEMS = 1000


class Peer(NamedTuple):
    solve: Solve
    normal: Callable[[tuple[int, ...], str], Array]
    to_numpy: Callable[[Array], Array]
    wait: Callable[[object], object]  # for a result
    elements: int  # in a batch of matrices
    ways: dict[str, Callable[[Solve], Solve]]  # to run a solve


def numpy_peer() -> Peer:
    random = np.random.default_rng(1)

    def normal(shape: tuple[int, ...], dtype: str) -> Array:
        real, imaginary = random.standard_normal((2, *shape))
        return (real + 1j * imaginary if dtype.startswith("complex") else real).astype(dtype)

    return Peer(np.linalg.solve, normal, np.asarray, lambda x: x, 2**21, {"eager": lambda f: f})


def torch_peer() -> Peer:
    import torch

    def normal(shape: tuple[int, ...], dtype: str) -> Array:
        return torch.randn(shape, dtype=getattr(torch, dtype), device="cuda")

    def compiled(solve: Solve) -> Solve:
        torch.compiler.reset()
        program: Solve = torch.compile(lambda a, b: solve(a, b), fullgraph=True, dynamic=False)
        return program

    def with_gradients(solve: Solve) -> Solve:
        program = compiled(solve)

        def step(a: Array, b: Array) -> Array:
            inputs = a.detach().requires_grad_(), b.detach().requires_grad_()
            return torch.autograd.grad(program(*inputs), inputs, b)

        return step

    torch.manual_seed(1)
    print(torch.cuda.get_device_name(), "with PyTorch", torch.__version__)
    ways = {"eager": lambda f: f, "compiled": compiled, "gradients": with_gradients}
    return Peer(
        torch.linalg.solve,
        normal,
        lambda x: x.cpu(),
        lambda _: torch.cuda.synchronize(),
        2**25,
        ways,
    )


def jax_peer() -> Peer:
    import jax

    def normal(shape: tuple[int, ...], dtype: str) -> Array:
        return jax.random.normal(jax.random.key(1), shape, dtype)

    def with_gradients(solve: Solve) -> Solve:
        program: Solve = jax.jit(lambda a, b: jax.vjp(solve, a, b)[1](b))
        return program

    jax.config.update("jax_enable_x64", True)
    print(jax.devices()[0].device_kind, "with JAX", jax.__version__)
    ways = {"compiled": jax.jit, "gradients": with_gradients}
    return Peer(jax.numpy.linalg.solve, normal, np.asarray, jax.block_until_ready, 2**25, ways)


PEERS = {"numpy": numpy_peer, "torch": torch_peer, "jax": jax_peer}


def seconds(peer: Peer, call: Callable[[], object], calls: int = 1) -> float:
    """The median time of a call, after a round that warms it."""
    times = []
    for _ in range(1 + ROUNDS):
        start = time.perf_counter()
        for _ in range(calls):
            result = call()
        peer.wait(result)
        times.append((time.perf_counter() - start) / calls)
    return statistics.median(times[1:])


def latency(peer: Peer, call: Callable[[], object]) -> float:
    """The same, for calls of which each is waited for."""
    return seconds(peer, lambda: peer.wait(call()), CALLS_PER_ROUND // 10)


def race(peer: Peer, ours: Callable[[], object], theirs: Callable[[], object], count: int) -> str:
    """The ns per system of each, and their ratio."""
    first, second = (seconds(peer, f, BATCHES_PER_ROUND) / count * 1e9 for f in (ours, theirs))
    return f"{first:9.2f}{second:9.2f}{second / first:6.2f}"


def backward_error(peer: Peer, *system: Array) -> float:
    """The worst ||b - Ax|| / (||A|| ||x|| + ||b||) among the first systems."""
    a, b, x = (np.asarray(peer.to_numpy(m[:JUDGED_SYSTEMS])).astype(np.clongdouble) for m in system)
    norm = partial(np.linalg.matrix_norm, ord=np.inf)
    return float(np.max(norm(b - a @ x) / (norm(a) * norm(x) + norm(b))))


def print_batches(peer: Peer, dtype: str, orders: list[int]) -> None:
    print(f"\n{dtype}: the systems that bfly flags, then for bfly and for the peer the worst")
    print("backward error, and in each way the ns per system and their ratio")
    print(f"{'n':>4}{'systems':>9}{'flagged':>8}{'error':>18}", *(f"{w:>24}" for w in peer.ways))
    for n in orders:
        count = max(1, peer.elements // n**2)
        a, b = peer.normal((count, n, n), dtype), peer.normal((count, n, 1), dtype)
        x, info = bfly.solve(a, b, return_info=True)
        errors = "".join(f"{backward_error(peer, a, b, y):9.1e}" for y in (x, peer.solve(a, b)))
        figures = [
            race(peer, partial(way(bfly.solve), a, b), partial(way(peer.solve), a, b), count)
            for way in peer.ways.values()
        ]
        print(f"{n:4}{count:9}{int((info != 0).sum()):8}{errors}", *figures, flush=True)


def print_small_calls(peer: Peer) -> None:
    a, b = peer.normal((1, 2, 2), "complex64"), peer.normal((1, 2, 1), "complex64")
    calls: dict[str, Callable[[], object]] = {
        "bfly, which waits": partial(bfly.solve, a, b),
        "bfly, return_info": partial(bfly.solve, a, b, return_info=True),
        "the peer": partial(peer.solve, a, b),
    }
    print("\none system of order 2: microseconds for an eager call")
    for name, call in calls.items():
        print(f"  {name:20}{seconds(peer, call, CALLS_PER_ROUND) * 1e6:7.1f}")


class Batch(ctypes.Structure):
    """bfly_batch."""

    _fields_ = (
        ("data", ctypes.c_void_p),
        ("pointers", ctypes.c_void_p),
        ("ld", ctypes.c_int64),
        ("stride", ctypes.c_int64),
        ("layout", ctypes.c_int),
    )


def c_factor_seconds(peer: Peer, a: Array) -> float:
    """Of bfly_factor on a complex64 tensor, with its plan and its factors made beforehand."""
    library = ctypes.CDLL(_core.__file__)
    queue, plan, factors = (ctypes.c_void_p() for _ in range(3))
    n, count, row_major = a.shape[-1], ctypes.c_int64(len(a)), 1
    _, info = bfly.factor(a, return_info=True)
    batch, outcomes = (
        Batch(a.data_ptr(), None, 0, n * n, row_major),
        ctypes.c_void_p(info.data_ptr()),
    )
    call = partial(library.bfly_factor, plan, batch, factors, outcomes, None, None)
    if (
        library.bfly_queue_create_on_stream(ctypes.byref(queue), a.device.index, None)
        or library.bfly_plan_create(
            ctypes.byref(plan), queue, _core.Type.complex64.value, n, 1, count, None
        )
        or library.bfly_factors_create(ctypes.byref(factors), plan, count)
        or call()
    ):
        raise RuntimeError("the C library has refused to factor")
    taken = latency(peer, call)
    library.bfly_factors_destroy(factors)
    library.bfly_plan_destroy(plan)
    library.bfly_queue_destroy(queue)
    return taken


def print_factor_calls(peer: Peer) -> None:
    print(
        "\nfactoring in complex64: microseconds until it is done, in Python, which also copies the"
    )
    print(f"matrices, and in C\n{'n':>4}{'systems':>9}{'Python':>9}{'C':>9}")
    for n, count in (8, 1), (8, 10_000), (32, 1000), (32, 30_000):
        a = peer.normal((count, n, n), "complex64")
        ours = latency(peer, partial(bfly.factor, a, return_info=True))
        print(f"{n:4}{count:9}{ours * 1e6:9.1f}{c_factor_seconds(peer, a) * 1e6:9.1f}")


def print_likelihoods(peer: Peer) -> None:
    import torch

    def with_bfly(a: Array, b: Array) -> tuple[Array, Array]:
        factors, _ = bfly.factor(a, assume_a="pos", lower=True, return_info=True)
        return factors.solve(b, return_info=True)[0], factors.slogdet().logabsdet

    def with_torch(a: Array, b: Array) -> tuple[Array, Array]:
        root, _ = torch.linalg.cholesky_ex(a)
        return torch.cholesky_solve(b, root), 2 * root.diagonal(0, -2, -1).log().sum(-1)

    print("\nfloat32 covariances, a solve and the log-determinant: for bfly and for Cholesky's in")
    print(
        "PyTorch the worst backward error, the most that their logarithms differ by, ns and ratio"
    )
    print(f"{'n':>4}{'systems':>9}{'error':>18}{'differ':>9}{'eager':>25}")
    for n in 16, 64, 128:
        count = peer.elements // n**2
        samples, b = (
            peer.normal((count, n, 2 * n), "float32"),
            peer.normal((count, n, 1), "float32"),
        )
        a = samples @ samples.mT / (2 * n)
        (x, ours), (y, theirs) = with_bfly(a, b), with_torch(a, b)
        errors = "".join(f"{backward_error(peer, a, b, z):9.1e}" for z in (x, y))
        figures = race(peer, partial(with_bfly, a, b), partial(with_torch, a, b), count)
        print(f"{n:4}{count:9}{errors}{(ours - theirs).abs().max():9.1e}", figures, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", choices=PEERS, default="numpy")
    parser.add_argument(
        "--cuda", dest="peer", action="store_const", const="torch", help="--peer torch"
    )
    parser.add_argument("--type", choices=_core.Type.__members__, action="append")
    parser.add_argument("orders", type=int, nargs="*", default=[8, 32, 64], metavar="n")
    options = parser.parse_args()
    if min(options.orders) < 1:
        parser.error("n must be at least 1")
    peer = PEERS[options.peer]()
    # Among millions of random matrices a few are nearly singular.
    warnings.simplefilter("ignore", bfly.IllConditionedWarning)
    print_small_calls(peer)
    if options.peer == "torch":
        print_factor_calls(peer)
        print_likelihoods(peer)
    for dtype in options.type or ["complex64", "float64"]:
        print_batches(peer, dtype, options.orders)


if __name__ == "__main__":
    main()
