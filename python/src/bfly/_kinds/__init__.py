"""The kinds of array, one module each. A framework's module is imported when its array turns up."""

import sys
from importlib import import_module
from types import ModuleType
from typing import Any

from numpy import ndarray

from .base import Kind
from .numpy import KIND as NUMPY

__all__ = ["Kind", "kind_of", "register_operators"]

_ARRAY_CLASSES = {"torch": "Tensor", "jax": "Array", "cupy": "ndarray"}
_PACKAGE: Any = sys.modules[__name__]


def __getattr__(name: str) -> ModuleType:
    """An attribute is the one way to import on first use that torch.compile can trace cheaply."""
    if name not in _ARRAY_CLASSES:
        raise AttributeError(name)
    return import_module(f".{name}", __name__)


def kind_of(x: object) -> Kind:
    """NumPy takes whatever the others do not."""
    if type(x) is not ndarray and type(x) is not list:
        for name, array_class in _ARRAY_CLASSES.items():
            if isinstance(x, getattr(sys.modules.get(name), array_class, ())):
                kind: Kind = getattr(_PACKAGE, name).KIND
                return kind
    return NUMPY


def register_operators() -> None:
    """For programs that were exported with bfly in them, and are loaded before any call of it."""
    for name in "torch", "jax":
        if name in sys.modules:
            getattr(_PACKAGE, name)
