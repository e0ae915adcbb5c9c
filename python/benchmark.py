"""Times bfly.solve, checks on, beside numpy.linalg.solve or, with --cuda, torch.linalg.solve."""

import argparse
import statistics
import time
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, TypeAlias, cast

import numpy as np

import bfly
from bfly._core import Op, View
from bfly._kinds import kind_of
from bfly._kinds.base import WritableKind
from bfly._plans import plan_key

Array: TypeAlias = Any
ROUNDS = 5
CALLS_PER_ROUND = 1000  # of the smallest system
JUDGED_SYSTEMS = 1000


class Peer(NamedTuple):
    name: str
    solve: Callable[[Array, Array], Array]
    normal: Callable[[tuple[int, ...], str], Array]
    to_numpy: Callable[[Array], Array]
    wait: Callable[[], None]
    elements: int  # in a batch of matrices


def numpy_peer() -> Peer:
    random = np.random.default_rng(1)

    def normal(shape: tuple[int, ...], dtype: str) -> Array:
        return (random.standard_normal(shape) + 1j * random.standard_normal(shape)).astype(dtype)

    return Peer("numpy", np.linalg.solve, normal, np.asarray, lambda: None, 2**21)


def torch_peer() -> Peer:
    import torch

    def normal(shape: tuple[int, ...], dtype: str) -> Array:
        return torch.randn(shape, dtype=getattr(torch, dtype), device="cuda")

    torch.manual_seed(1)
    print(torch.cuda.get_device_name())
    return Peer(
        "torch", torch.linalg.solve, normal, lambda x: x.cpu(), torch.cuda.synchronize, 2**25
    )


def seconds(peer: Peer, call: Callable[[], object], calls: int = 1) -> float:
    """The median time of a call, after a round that warms it."""
    times = []
    for _ in range(1 + ROUNDS):
        peer.wait()
        start = time.perf_counter()
        for _ in range(calls):
            call()
        peer.wait()
        times.append((time.perf_counter() - start) / calls)
    return statistics.median(times[1:])


def backward_error(peer: Peer, *system: Array) -> float:
    """The worst ||b - Ax|| / (||A|| ||x|| + ||b||) among the first systems."""
    a, b, x = (np.asarray(peer.to_numpy(m[:JUDGED_SYSTEMS])).astype(np.clongdouble) for m in system)
    norm = partial(np.linalg.matrix_norm, ord=np.inf)
    return float(np.max(norm(b - a @ x) / (norm(a) * norm(x) + norm(b))))


def print_batches(peer: Peer, dtype: str, orders: list[int]) -> None:
    print(f"\n{dtype}: ns per system for bfly, the peer, bfly with return_info, and that with a")
    print("column-major a; the systems that bfly flags; the worst backward errors")
    titles = ["bfly", peer.name, "ratio", "info", "columns", "flagged", "bfly", peer.name]
    print(f"{'n':>4}{'systems':>9}" + "".join(f"{title:>10}" for title in titles))
    with_info = partial(bfly.solve, return_info=True)
    for n in orders:
        count = max(1, peer.elements // n**2)
        a, b = peer.normal((count, n, n), dtype), peer.normal((count, n, 1), dtype)
        runs = (bfly.solve, a), (peer.solve, a), (with_info, a), (with_info, a.mT)
        ours, theirs, *others = (seconds(peer, partial(f, m, b)) / count * 1e9 for f, m in runs)
        figures = "".join(f"{x:10.2f}" for x in (ours, theirs, theirs / ours, *others))
        x, info = with_info(a, b)
        errors = "".join(f"{backward_error(peer, a, b, y):10.1e}" for y in (x, peer.solve(a, b)))
        print(f"{n:4}{count:9}{figures}{int((info != 0).sum()):10}{errors}", flush=True)


def bare_call(a: Array, b: Array, wait: bool) -> Callable[[], object]:
    """bfly_solve on one system, with everything that bfly.solve prepares made beforehand."""
    kind = cast(WritableKind, kind_of(a.__class__))
    key = plan_key("complex64", a.shape[-1], 1, 1)
    x, info = bfly.solve(a, b, return_info=True)
    outcomes = None if wait else View(kind.export(info), 0)
    a_view, b_view, x_view = (View(kind.export(m), 2) for m in (a, b, x))
    return partial(kind.plan_beside(a, key).solve, Op.N, None, a_view, b_view, x_view, outcomes)


def print_overhead(peer: Peer) -> None:
    a, b = peer.normal((1, 2, 2), "complex64"), peer.normal((1, 2, 1), "complex64")
    rows: dict[str, list[Callable[[], object]]] = {
        "bfly, which waits": [partial(bfly.solve, a, b), bare_call(a, b, wait=True)],
        "bfly, return_info": [
            partial(bfly.solve, a, b, return_info=True),
            bare_call(a, b, wait=False),
        ],
        peer.name: [partial(peer.solve, a, b)],
    }
    print("\none system of order 2: microseconds for the whole call, and for the C library alone")
    for name, calls in rows.items():
        times = (seconds(peer, call, CALLS_PER_ROUND) * 1e6 for call in calls)
        print(f"  {name:20}" + "".join(f"{time:7.1f}" for time in times))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cuda", action="store_true", help="use PyTorch tensors on the GPU")
    parser.add_argument("--type", choices=["complex64", "complex128"], default="complex64")
    parser.add_argument("orders", type=int, nargs="*", default=[4, 8, 16, 32, 64], metavar="n")
    options = parser.parse_args()
    if min(options.orders) < 1:
        parser.error("n must be at least 1")
    peer = torch_peer() if options.cuda else numpy_peer()
    # Among millions of random matrices a few are nearly singular.
    warnings.simplefilter("ignore", bfly.IllConditionedWarning)
    print_overhead(peer)
    print_batches(peer, options.type, options.orders)


if __name__ == "__main__":
    main()
