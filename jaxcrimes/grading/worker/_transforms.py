"""The programs that are exported. A loaded program cannot be transformed, so each is its own."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax import ShapeDtypeStruct, grad, vmap
from jax.lax import scan

from jaxcrimes.grading._trees import is_float

# Takes the leaves of all the arguments, and returns the leaves of the result.
Flat = Callable[..., list[Any]]
Inputs = Sequence[ShapeDtypeStruct]


def transformed(
    name: str, function: Flat, inputs: Inputs, count: int, carried: int
) -> tuple[Flat, Inputs]:
    """The program and its inputs.

    `count` is the size of a batch and the length of a scan, which carries the first `carried`
    leaves: those of the first argument.
    """
    stacked = [ShapeDtypeStruct((count, *leaf.shape), leaf.dtype) for leaf in inputs]
    if name == "vmap":
        return vmap(function), stacked
    if name == "grad":
        return gradient(function, inputs), inputs
    if name == "scan":
        return _steps(function, carried, count), [*inputs[:carried], *stacked[carried:]]
    return function, inputs


def gradient(function: Flat, inputs: Inputs) -> Flat:
    """Of the sum of the float results, with respect to each float input."""
    positions = [position for position, leaf in enumerate(inputs) if is_float(leaf)]

    def total(*leaves: jax.Array) -> jax.Array:
        return sum((jnp.sum(leaf) for leaf in function(*leaves) if is_float(leaf)), jnp.zeros(()))

    return lambda *leaves: list(grad(total, positions)(*leaves))


def _steps(function: Flat, carried: int, count: int) -> Flat:
    def step(state: list[Any], others: tuple[Any, ...]) -> tuple[list[Any], list[Any]]:
        result = function(*state, *others)
        return result[:carried], result

    return lambda *leaves: scan(step, list(leaves[:carried]), leaves[carried:], count)[1]
