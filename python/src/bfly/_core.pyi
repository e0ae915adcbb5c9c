import enum
from collections.abc import Callable
from typing import Any

MAX_N: int
CPU: int
INBOX_SIZE: int

class Type(enum.Enum):
    float32 = 0
    float64 = 1
    complex64 = 2
    complex128 = 3

class Op(enum.Enum):
    N = 0
    T = 1
    C = 2

class View:
    def __init__(self, capsule: object, rank: int, /) -> None: ...

class Queue:
    stream_owner: object
    def __init__(self, device: int, stream: int, /) -> None: ...
    def tally(self, info: View, /) -> Tally | None: ...

class Factors:
    def __init__(self, plan: Plan, count: int, /) -> None: ...

class Plan:
    def __init__(
        self, queue: Queue, type: Type, n: int, nrhs: int, count: int, pivot: bool, /
    ) -> None: ...
    @property
    def workspace_size(self) -> int: ...
    def fits_queue(self, waits: bool) -> bool: ...
    def solve(
        self,
        op: Op,
        factors: Factors | None,
        a: View,
        b: View,
        x: View,
        info: View | None,
        workspace: View | None = None,
    ) -> Tally | None: ...
    def invert(self, a: View, x: View, info: View, workspace: View | None = None) -> None: ...
    def factor(
        self, factors: Factors, a: View, info: View, workspace: View | None = None
    ) -> None: ...
    def logdet(self, factors: Factors, sign: View, log_abs: View, /) -> None: ...

class Preparation:
    def __init__(
        self,
        plan: Plan,
        new_x: Callable[[], object],
        new_info: Callable[[], object],
        new_workspace: Callable[[], object],
        survey: Callable[[Tally], object],
        /,
    ) -> None: ...

class Shortcut:
    def __init__(
        self,
        array_class: type,
        to_capsule: Callable[[Any], object],
        current_stream: Callable[[int], int],
        prepare: Callable[[bytes], Preparation | None],
        /,
    ) -> None: ...
    def solve(
        self, a: object, b: object, op: Op, factors: Factors | None, wait: bool, /
    ) -> tuple[Any, Any] | None: ...

class Tally:
    def by_outcome(self) -> list[tuple[int, list[int]]]: ...

def version() -> str: ...
def device_count() -> int: ...
def info_name(info: int, /) -> str: ...
def sin(queue: Queue, x: View, s: View, /) -> None: ...
def cos(queue: Queue, x: View, c: View, /) -> None: ...
def sincos(queue: Queue, x: View, s: View, c: View, /) -> None: ...
def conj_mul_div(queue: Queue, delta: float, a: View, b: View, c: View, out: View, /) -> None: ...
def hash_coords(queue: Queue, coords: View, out: View, /) -> None: ...
def hash_coords_offsets(queue: Queue, coords: View, offsets: View, out: View, /) -> None: ...
