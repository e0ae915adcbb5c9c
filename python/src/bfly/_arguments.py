"""A call's arrays must be of one kind and on one device, and are brought to one type."""

from ._core import CPU
from ._kinds import Kind, kind_of
from ._rules import Array, common_type


def gather(**arguments: object) -> tuple[Kind, dict[str, Array]]:
    """The arguments as arrays."""
    first, *others = arguments
    kind = kind_of(arguments[first])
    arrays = {first: kind.adopt(first, arguments[first])}
    for name in others:
        other = kind_of(arguments[name])
        if other is not kind:
            raise TypeError(f"{first} is a {kind.name} array but {name} is a {other.name} array")
        arrays[name] = kind.adopt(name, arguments[name])
        here, there = kind.device(arrays[first]), kind.device(arrays[name])
        if here != there:
            raise ValueError(f"{first} is on {_place(here)} but {name} is on {_place(there)}")
    return kind, arrays


def result_type(kind: Kind, arrays: dict[str, Array]) -> str:
    """The type that numpy.linalg would give the result."""
    return kind.available_type(common_type({name: kind.type_of(x) for name, x in arrays.items()}))


def _place(device: int) -> str:
    return "the CPU" if device == CPU else f"CUDA device {device}"
