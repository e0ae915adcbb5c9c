"""The outcome of each system, and the exception or warning that reports it."""

import enum
import warnings
from collections.abc import Mapping
from math import prod

from numpy.linalg import LinAlgError

from ._core import info_name
from ._kinds import Shape, Survey

_CALLER_OF_PUBLIC_FUNCTION = 3  # as a stack level
_MOST_NAMED = 5


class Info(enum.IntEnum):
    """The values in an `info` array, as in bfly.h."""

    SOLVED = 0
    ILL_CONDITIONED = 1
    INACCURATE = 2
    SINGULAR = 3
    NOT_FINITE = 4


_FAILURES = Info.INACCURATE, Info.SINGULAR, Info.NOT_FINITE


class IllConditionedWarning(RuntimeWarning):
    """A matrix is singular or nearly so: the residual is small, but few digits are right."""


def report(survey: Survey | None) -> None:
    """Raises if a system failed, and else warns if one is ill-conditioned."""
    if survey is None:
        return
    found = survey.tally.by_outcome()
    failures = {outcome: found[outcome] for outcome in _FAILURES if found[outcome][0] > 0}
    if failures:
        raise LinAlgError(_describe(failures, survey.batch))
    message = _describe({Info.ILL_CONDITIONED: found[Info.ILL_CONDITIONED]}, survey.batch)
    warnings.warn(message, IllConditionedWarning, stacklevel=_CALLER_OF_PUBLIC_FUNCTION)


def _describe(found: Mapping[Info, tuple[int, list[int]]], batch: Shape) -> str:
    """Such as "2 of 100 systems: [1] is singular, [7] is not finite"."""
    count = sum(count for count, _ in found.values())
    first = sorted((at, outcome) for outcome, (_, systems) in found.items() for at in systems)
    named = [f"{_name(at, batch)} is {info_name(outcome)}" for at, outcome in first[:_MOST_NAMED]]
    if not batch:
        return named[0]
    more = ", ..." if count > len(named) else ""
    return f"{count} of {prod(batch)} systems: {', '.join(named)}{more}"


def _name(position: int, batch: Shape) -> str:
    index = [position // prod(batch[axis + 1 :]) % size for axis, size in enumerate(batch)]
    return str(index) if batch else "the system"
