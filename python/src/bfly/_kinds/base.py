"""What bfly needs from a kind of array."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from numpy.linalg import LinAlgError

from .._outcomes import Survey
from .._rules import Array
from .._tasks import Layout, Request


@lru_cache
def _name_of(dtype: Any) -> str:
    return str(dtype.name)  # which takes NumPy microseconds


class Kind(ABC):
    name: str
    error: type[Exception] = LinAlgError

    @abstractmethod
    def adopt(self, name: str, x: object) -> Array:
        """The argument `name` as an array, or an error that says why bfly cannot take it."""

    @abstractmethod
    def device(self, x: Array) -> int:
        """The CUDA device that holds x, or CPU."""

    @abstractmethod
    def convert(self, x: Array, dtype: str) -> Array:
        """x with its values stored as `dtype`; x itself if they are."""

    @abstractmethod
    def copy(self, x: Array) -> Array:
        """The values of x, packed by rows, where no write to x reaches them."""

    @abstractmethod
    def exp(self, x: Array) -> Array: ...

    @abstractmethod
    def run(self, request: Request, inputs: tuple[Array, ...]) -> list[Array]:
        """The task's outputs, with its details unpacked. It does not wait for the device."""

    @abstractmethod
    def survey(self, info: Array) -> Survey | None:
        """Waits for info. None if every system was solved."""

    def shortcut(
        self, request: Request, inputs: tuple[Array, ...], wait: bool
    ) -> list[Array] | None:
        """`run` in microseconds, for unchecked inputs; None unless their types and shapes fit.

        With `wait`, info's survey takes its place.
        """
        return None

    def can_wait_for(self, info: Array) -> bool:
        """False if the call is being traced, transformed or captured."""
        return True

    @abstractmethod
    def blank(self, x: Array, info: Array) -> Array:
        """x, with NaN for each system that is not solved, and so for that system's derivatives.

        Stored factors, which have no NaN, get 0.
        """

    def type_of(self, x: Array) -> str:
        return _name_of(x.dtype)

    def layouts(self, arrays: Sequence[Array]) -> list[Layout]:
        return [Layout(tuple(x.shape), self.type_of(x)) for x in arrays]

    def available_type(self, dtype: str) -> str:
        """What stands for `dtype` in a framework that is set to go without it."""
        return dtype

    def result(self, x: Array) -> Array:
        """x as the framework's own functions would return it."""
        return x

    def detach(self, x: Array) -> Array:
        return x

    def needs_gradient(self, arrays: Sequence[Array]) -> bool:
        return False

    def reinterpret(self, x: Array, dtype: str) -> Array:
        return x.view(dtype)

    def unpack(self, request: Request, outputs: Sequence[Array]) -> list[Array]:
        """Splits the last output, if it holds bfly_detail's float and two shorts, into three."""
        if not request.details:
            return list(outputs)
        *others, words = outputs
        backward_error = self.reinterpret(self.copy(words[..., 0]), "float32")
        return [*others, backward_error, words[..., 1] & 0xFFFF, words[..., 1] >> 16]
