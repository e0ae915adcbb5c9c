"""The outcome of each system, and the exception or warning that reports it."""

import enum
import warnings
from math import prod

from numpy.linalg import LinAlgError

from ._core import Survey, info_name
from ._kinds import Array, Kind, Shape

_CALLER_OF_PUBLIC_FUNCTION = 3  # as a stack level


class Info(enum.IntEnum):
    """The values in an `info` array, as in bfly.h."""

    SOLVED = 0
    ILL_CONDITIONED = 1
    INACCURATE = 2
    SINGULAR = 3
    NOT_FINITE = 4


class IllConditionedWarning(RuntimeWarning):
    """A matrix is singular or nearly so: the residual is small, but few digits are right."""


def report(kind: Kind, info: Array) -> None:
    """Waits for info. Raises if a system failed, and else warns if one is ill-conditioned."""
    survey = kind.survey(info)
    if survey is None or survey.count == 0:
        return
    message = _describe(survey, info.shape)
    if survey.failed:
        raise LinAlgError(message)
    warnings.warn(message, IllConditionedWarning, stacklevel=_CALLER_OF_PUBLIC_FUNCTION)


def _describe(survey: Survey, batch: Shape) -> str:
    """Such as "2 of 100 systems: [1] is singular, [7] is not finite"."""
    named = [f"{_name(position, batch)} is {info_name(info)}" for position, info in survey.first]
    if not batch:
        return named[0]
    more = ", ..." if survey.count > len(named) else ""
    return f"{survey.count} of {prod(batch)} systems: {', '.join(named)}{more}"


def _name(position: int, batch: Shape) -> str:
    index = [position // prod(batch[axis + 1 :]) % size for axis, size in enumerate(batch)]
    return str(index) if batch else "the system"
