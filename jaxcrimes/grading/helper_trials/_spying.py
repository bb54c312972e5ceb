"""Finds out what a program passes to its helpers, by running it with a spy in the place of each."""

from __future__ import annotations

import contextlib
import functools
import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import jax
import numpy as np

from jaxcrimes.grading._trees import Leaf, Tree

Arguments = tuple[np.ndarray, ...]
# Each call's helper, by name, and its arguments.
Calls = list[tuple[str, Arguments]]
Shapes = Sequence[Sequence[int]]
# Of one helper in one run. A helper in a long loop would otherwise be tried for every step.
_MOST_CALLS = 6


@contextlib.contextmanager
def noting_calls(
    variables: dict[str, Any], helpers: Mapping[str, Any], shapes: Mapping[str, Shapes]
) -> Iterator[Calls]:
    """Gives the calls that code with these global `variables` makes to the `helpers`.

    Calls that do not pass the float arrays that `shapes` describes, in any size, are left out.
    """
    calls: Calls = []
    spies = {
        id(helpers[name]): _spy(name, helpers[name], shapes[name], calls)
        for name in shapes
        if callable(helpers.get(name))
    }
    replaced = {name: value for name, value in variables.items() if id(value) in spies}
    variables.update({name: spies[id(value)] for name, value in replaced.items()})
    try:
        yield calls
    finally:
        variables.update(replaced)


def _spy(
    name: str, helper: Callable[..., Tree], shapes: Shapes, calls: Calls
) -> Callable[..., Tree]:
    def has_room() -> bool:
        return sum(called == name for called, _ in calls) < _MOST_CALLS

    def note(*values: Leaf) -> None:
        with contextlib.suppress(TypeError, ValueError):
            arrays = tuple(np.asarray(x).astype(np.float32, casting="same_kind") for x in values)
            if [x.ndim for x in arrays] == list(map(len, shapes)) and has_room():
                calls.append((name, arrays))

    @functools.wraps(helper)
    def spy(*args: Tree, **kwargs: Tree) -> Tree:
        with contextlib.suppress(TypeError, ValueError):
            values = _values_passed(helper, args, kwargs)
            # Under `vmap` or `grad`, only a callback gets the values.
            is_traced = any(isinstance(value, jax.core.Tracer) for value in values)
            (functools.partial(jax.debug.callback, note) if is_traced else note)(*values)
        return helper(*args, **kwargs)

    return spy


def _values_passed(
    helper: Callable[..., Tree], args: Iterable[Tree], kwargs: Mapping[str, Tree]
) -> list[Tree]:
    """In the order of its parameters."""
    bound = inspect.signature(helper).bind(*args, **kwargs)
    return [*bound.args, *bound.kwargs.values()]
