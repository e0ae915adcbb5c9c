"""The outcome of each system, and the exception or warning that reports it."""

import enum
import warnings
from typing import Any

import numpy as np
from numpy.linalg import LinAlgError
from numpy.typing import NDArray

from ._core import info_name
from ._kinds import Array, Kind

INDICES_NAMED = 5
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
    if not kind.any_flagged(info):
        return
    outcomes = kind.to_numpy(info)
    flagged = np.flatnonzero(outcomes != 0)  # the one pass over what may be millions
    failed = flagged[outcomes.flat[flagged] != Info.ILL_CONDITIONED]
    if failed.size:
        raise LinAlgError(_describe(outcomes, failed))
    warnings.warn(
        _describe(outcomes, flagged), IllConditionedWarning, stacklevel=_CALLER_OF_PUBLIC_FUNCTION
    )


def _describe(outcomes: NDArray[Any], positions: NDArray[np.intp]) -> str:
    """Such as "2 of 100 systems: [1] is singular, [7] is not finite"."""
    if outcomes.ndim == 0:
        return f"the system is {info_name(int(outcomes))}"
    indices = np.transpose(np.unravel_index(positions[:INDICES_NAMED], outcomes.shape))
    named = [f"{i.tolist()} is {info_name(int(outcomes[tuple(i)]))}" for i in indices]
    more = ", ..." if len(positions) > INDICES_NAMED else ""
    return f"{len(positions)} of {outcomes.size} systems: {', '.join(named)}{more}"
