"""The caches of queues and plans. Neither holds a large workspace."""

from functools import lru_cache
from threading import get_ident
from typing import NamedTuple

from . import _core

CACHED_QUEUES = 64
CACHED_PLANS = 256


class PlanKey(NamedTuple):
    dtype: str
    n: int
    nrhs: int
    capacity: int
    pivot: bool
    is_empty: bool


def plan_key(dtype: str, n: int, nrhs: int, count: int, *, pivot: bool = False) -> PlanKey:
    """A plan's count is an upper bound, so all counts up to a power of two share one."""
    capacity = 1 << max(count - 1, 0).bit_length()
    return PlanKey(dtype, n, nrhs, capacity, pivot, is_empty=0 in (n, nrhs, count))


@lru_cache(maxsize=CACHED_PLANS)
def plan_for(queue: _core.Queue, key: PlanKey) -> _core.Plan:
    return _core.Plan(queue, _core.Type[key.dtype], key.n, key.nrhs, key.capacity, key.pivot)


def queue_for(device: int, stream: int) -> _core.Queue:
    """The calling thread's own queue on a stream."""
    return _queue_of_thread(get_ident(), device, stream)


@lru_cache(maxsize=CACHED_QUEUES)
def _queue_of_thread(thread: int, device: int, stream: int) -> _core.Queue:
    return _core.Queue(device, stream)
