"""Hear when Python takes the numbers out of an array, as `print` and `float` do."""

from __future__ import annotations

import contextlib
import functools
import types
from collections.abc import Callable, Iterator
from typing import Any

import jax

from jaxcrimes._jax_compat.capabilities import capability, private, require
from jaxcrimes._jax_compat.tracebacks import Patch

TO_TEXT = ("__str__", "__repr__", "__format__")
_METHODS = (*TO_TEXT, "__float__", "__int__", "__array__", "item", "tolist")


@capability("conversions", "`run --deep` misses a NaN that is printed or converted, and not kept.")
def CONVERSIONS() -> type:
    """The class of real arrays. Trying its methods would start the backend."""
    owner = private("array", "ArrayImpl")
    is_python = all(isinstance(vars(owner).get(name), types.FunctionType) for name in _METHODS)
    require(is_python and issubclass(owner, jax.Array), "converts arrays in Python methods")
    return owner


@contextlib.contextmanager
def hearing_conversions(hear: Callable[[jax.Array, str], None]) -> Iterator[None]:
    """Call `hear` with the array and the method's name. `np.asarray` may use none of them."""

    def wrap(name: str, original: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(original)
        def convert(array: jax.Array, *args: Any, **kwargs: Any) -> Any:
            hear(array, name)
            return original(array, *args, **kwargs)

        return convert

    with contextlib.ExitStack() as undo:
        for name in _METHODS if (owner := CONVERSIONS.get()) else ():
            undo.enter_context(Patch(owner, name, functools.partial(wrap, name)).applied())
        yield
