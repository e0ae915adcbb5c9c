import enum
from collections.abc import Callable, Sequence
from typing import Any

MAX_N: int
CPU: int
INBOX_SIZE: int
XLA_CPU_HANDLER: object
XLA_CUDA_HANDLER: object

class Type(enum.Enum):
    float32 = 0
    float64 = 1
    complex64 = 2
    complex128 = 3

class Unsolved(Exception): ...

class Request:
    def __init__(
        self, task: str, trans: str, method: str, tolerance: float, delta: float, triangle: str, /
    ) -> None: ...

class Preparation:
    def __init__(
        self,
        request: Request,
        allocators: Sequence[Callable[[], object] | None],
        batch: tuple[int, ...],
        /,
    ) -> None: ...

class Runner:
    def __init__(
        self, kind: object, prepare: Callable[[Any, bytes], Preparation | None], /
    ) -> None: ...
    def run(self, request: object, inputs: tuple[Any, ...], wait: bool, /) -> list[Any] | None: ...
    def takes(self, x: object, rank: int, /) -> bool: ...
    def survey(
        self, info: object, batch: tuple[int, ...], /
    ) -> tuple[list[tuple[int, list[int]]], tuple[int, ...]] | None: ...

def version() -> str: ...
def device_count() -> int: ...
def info_name(info: int, /) -> str: ...
def ranks(task: str, /) -> list[int]: ...
def record_size(device: int, type: Type, n: int, triangle: str, /) -> int: ...
