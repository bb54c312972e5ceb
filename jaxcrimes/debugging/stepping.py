"""Runs a function a step at a time, so that its loops hold values. A debug script calls this."""

from __future__ import annotations

import bdb
import builtins
import io
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any
from unittest import mock

import jax
import jax.numpy as jnp

_print = builtins.print


def call_step_by_step(function: Callable[..., Any], arguments: Callable[[], Sequence[Any]]) -> Any:
    """Print and return its result.

    Without tracing, some mistakes vanish and some right programs raise. So an ordinary call
    follows, in silence, and that one decides.
    """
    try:
        with jax.disable_jit(), mock.patch("builtins.print", _print_values):
            stepped = function(*arguments())
    except bdb.BdbQuit:
        raise
    except Exception as error:
        with silence():
            function(*arguments())
        reason = str(error).partition("\n")[0]
        print(f"It cannot run a step at a time ({reason}) So now its loops are traced:")
        result = function(*arguments())
        print("result:", result)
        return result
    print("result:", stepped)
    try:
        with silence():
            result = function(*arguments())
    except Exception:
        print("That was a step at a time. Called again as JAX normally runs it, it raises:")
        raise
    if not all(map(_are_close, jax.tree.leaves(stepped), jax.tree.leaves(result))):
        print("That was a step at a time. Called again as JAX normally runs it, it gives:", result)
    return result


@contextmanager
def without_breakpoints() -> Iterator[None]:
    with mock.patch.object(sys, "breakpointhook", lambda *args, **kwargs: None):
        yield


@contextmanager
def silence() -> Iterator[None]:
    unread = io.StringIO()
    with without_breakpoints(), redirect_stdout(unread), redirect_stderr(unread):
        yield
        jax.effects_barrier()


def _are_close(one: object, other: object) -> bool:
    """Only arrays of numbers are compared."""
    if not (isinstance(one, jax.Array) and isinstance(other, jax.Array)):
        return True
    if not jnp.issubdtype(one.dtype, jnp.number):
        return True
    return one.shape == other.shape and bool(jnp.allclose(one, other, 1e-3, 1e-3, equal_nan=True))


def _print_values(*items: object, **options: Any) -> None:
    """Under `vmap`, `grad` and `checkpoint` there are tracers even without jit."""
    if not any(isinstance(leaf, jax.core.Tracer) for leaf in jax.tree.leaves(items)):
        return _print(*items, **options)
    leaves, structure = jax.tree.flatten(items)

    def write(values: dict[int, jax.Array]) -> None:
        filled = (values.get(place, leaf) for place, leaf in enumerate(leaves))
        _print(*jax.tree.unflatten(structure, filled), **options)

    traced = {place: x for place, x in enumerate(leaves) if isinstance(x, jax.core.Tracer)}
    jax.debug.callback(write, traced)
