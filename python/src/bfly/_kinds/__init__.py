"""The kinds of array, one module each. A framework is imported only when its array turns up."""

from functools import cache
from importlib import import_module

from .base import Array, Kind, Shape, Survey

__all__ = ["Array", "Kind", "Shape", "Survey", "kind_of"]

_MODULE_OF_PACKAGE = {"torch": "torch", "cupy": "cupy", "jax": "jax", "jaxlib": "jax"}


@cache
def kind_of(array_type: type) -> Kind:
    """The kind that takes this type. NumPy takes whatever the others do not."""
    packages = (base.__module__.partition(".")[0] for base in array_type.__mro__)
    module = next((_MODULE_OF_PACKAGE[p] for p in packages if p in _MODULE_OF_PACKAGE), "numpy")
    kind: Kind = import_module(f".{module}", __name__).KIND
    return kind
