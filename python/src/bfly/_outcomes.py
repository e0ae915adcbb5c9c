"""The outcome of each system, and the exception or warning that reports it."""

import enum
import warnings
from collections.abc import Callable, Mapping
from math import prod
from typing import NamedTuple, TypeAlias

from ._core import info_name
from ._rules import Array, Shape

# Of a batch in which some system was not solved: for each outcome, how many systems have it and the
# first of them; and the batch's shape.
Survey: TypeAlias = tuple[list[tuple[int, list[int]]], Shape]

_CALLER_OF_PUBLIC_FUNCTION = 4  # as a stack level
_MOST_NAMED = 5


class Info(enum.IntEnum):
    """The values in an `info` array, as in bfly.h."""

    SOLVED = 0
    ILL_CONDITIONED = 1
    INACCURATE = 2
    SINGULAR = 3
    NOT_FINITE = 4


class Route(enum.IntEnum):
    """The values in `Details.route`, as in bfly.h."""

    RBT = 0
    NOPIV = 1
    PARTIAL_PIVOTING = 2
    COMPLETE_PIVOTING = 3
    CHOLESKY = 4


class Details(NamedTuple):
    """How each system was solved, in arrays of the batch's shape."""

    info: Array
    error: Array  # an estimate of ||x - exact x|| / ||exact x||
    backward_error: Array
    route: Array
    refinements: Array


_FAILURES = Info.INACCURATE, Info.SINGULAR, Info.NOT_FINITE


class IllConditionedWarning(RuntimeWarning):
    """A matrix is singular or nearly so: the residual is small, but few digits are right."""


def report(survey: Survey, strict: bool, error: type[Exception]) -> None:
    """Raises if a system failed, and else warns of those that are ill-conditioned."""
    found, batch = survey
    fatal = (Info.ILL_CONDITIONED, *_FAILURES) if strict else _FAILURES
    failures = {int(outcome): found[outcome] for outcome in fatal if found[outcome][0] > 0}
    if failures:
        raise error(_describe(failures, batch))
    message = _describe({Info.ILL_CONDITIONED: found[Info.ILL_CONDITIONED]}, batch)
    warnings.warn(message, IllConditionedWarning, stacklevel=_CALLER_OF_PUBLIC_FUNCTION)


def describe_indefinite(survey: Survey) -> str:
    """Of a survey of flags, which are 1 for the matrices that have no Cholesky factor."""
    found, batch = survey
    return _describe({1: found[1]}, batch, lambda _: "not positive definite")


def _describe(
    found: Mapping[int, tuple[int, list[int]]], batch: Shape, word: Callable[[int], str] = info_name
) -> str:
    """Such as "2 of 100 systems: [1] is singular, [7] is not finite"."""
    count = sum(count for count, _ in found.values())
    first = sorted((at, outcome) for outcome, (_, systems) in found.items() for at in systems)
    named = [f"{_name(at, batch)} is {word(outcome)}" for at, outcome in first[:_MOST_NAMED]]
    if not batch:
        return named[0]
    more = ", ..." if count > len(named) else ""
    return f"{count} of {prod(batch)} systems: {', '.join(named)}{more}"


def _name(position: int, batch: Shape) -> str:
    index = [position // prod(batch[axis + 1 :]) % size for axis, size in enumerate(batch)]
    return str(index) if batch else "the system"
