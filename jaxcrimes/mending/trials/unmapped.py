"""Runs code without `jit` and, where a value is needed, without `vmap`."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any

import jax
import jax.numpy as jnp
from jax import errors

from jaxcrimes._jax_compat.tracebacks import Patch

_vmap = jax.vmap


@contextlib.contextmanager
def eagerly(namespaces: list[dict[str, Any]]) -> Iterator[None]:
    """The caller puts `namespaces` back, in which `vmap` is replaced under any name."""
    for names in namespaces:
        names |= {name: vmap for name, value in names.items() if value is _vmap}
    with jax.disable_jit(), Patch(jax, "vmap", lambda real: vmap).applied():
        yield


@functools.wraps(_vmap)
def vmap(fun: Callable[..., Any], in_axes: Any = 0, out_axes: Any = 0, *rest: Any, **more: Any):  # type: ignore[no-untyped-def]  # noqa: ANN201
    mapped = _vmap(fun, in_axes, out_axes, *rest, **more)

    @functools.wraps(fun)
    def map_or_loop(*args: Any, **kwargs: Any) -> Any:
        try:
            return mapped(*args, **kwargs)
        except (errors.JAXTypeError, IndexError):
            if not isinstance(out_axes, int):
                raise
        axes = tuple(in_axes) if isinstance(in_axes, list) else in_axes
        sizes: list[int] = []
        _along((axes, 0), (args, kwargs), lambda leaf, axis: sizes.append(leaf.shape[axis]))
        rows = (
            _along((axes, 0), (args, kwargs), functools.partial(_row, at)) for at in range(sizes[0])
        )
        results = [fun(*row, **named) for row, named in rows]
        return jax.tree.map(lambda *parts: jnp.stack(parts, out_axes), *results)

    return map_or_loop


def _row(at: int, leaf: jax.Array, axis: int) -> jax.Array:
    return jnp.take(leaf, at, axis)


def _along(axes: Any, tree: Any, action: Callable[[Any, int], Any]) -> Any:
    def visit(axis: int | None, part: Any) -> Any:
        return part if axis is None else jax.tree.map(lambda leaf: action(leaf, axis), part)

    return jax.tree.map(visit, axes, tree, is_leaf=lambda axis: axis is None)
