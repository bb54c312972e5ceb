"""Hear when Python waits for an array, or takes its numbers as `print` and `float` do."""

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
TO_NUMBERS = ("__float__", "__int__", "__bool__", "__index__", "item", "tolist")
WAITING = "block_until_ready"
# JAX itself uses `__array__` too, as when it compiles a constant in.
_METHODS = (*TO_TEXT, *TO_NUMBERS, "__array__")
_WAITING_FOR_ALL = "batched_block_until_ready"


@capability(
    "conversions",
    "`run --deep` misses a wrong number that is printed and not kept, and some waits.",
)
def CONVERSIONS() -> type:
    """The class of real arrays. Trying its methods would start the backend."""
    owner = private("array", "ArrayImpl")
    is_python = all(isinstance(vars(owner).get(name), types.FunctionType) for name in _METHODS)
    require(hasattr(private("api", "xc"), _WAITING_FOR_ALL), "waits for several arrays at once")
    require(is_python and issubclass(owner, jax.Array), "converts arrays in Python methods")
    return owner


@contextlib.contextmanager
def hearing_conversions(
    hear: Callable[[jax.Array, str], None], owner: type | None = None
) -> Iterator[None]:
    """Call `hear` with the array and the method's name. `np.asarray` may use none of them.

    A caller that has a real array can give its class as `owner`, and then needs no private JAX.
    """

    def wrap(name: str, original: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(original, assigned=("__name__", "__doc__"))
        def convert(array: jax.Array, *args: Any, **kwargs: Any) -> Any:
            hear(array, name)
            return original(array, *args, **kwargs)

        return convert

    def wrap_batch(original: Callable[[list[jax.Array]], None]) -> Callable[..., None]:
        def wait_for_all(arrays: list[jax.Array]) -> None:
            for array in arrays:
                hear(array, WAITING)
            original(arrays)

        return wait_for_all

    with contextlib.ExitStack() as undo:
        if owner := owner or CONVERSIONS.get():
            for name in (*_METHODS, WAITING):
                undo.enter_context(Patch(owner, name, functools.partial(wrap, name)).applied())
        if CONVERSIONS.available:
            undo.enter_context(Patch(private("api", "xc"), _WAITING_FOR_ALL, wrap_batch).applied())
        yield
