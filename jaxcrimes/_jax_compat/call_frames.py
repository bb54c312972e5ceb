"""The pytrees that a failed call found to differ, read from JAX's frames below it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from types import FrameType
from typing import Any, NamedTuple

import jax
from jax.tree_util import PyTreeDef

from jaxcrimes._jax_compat import hooks
from jaxcrimes._jax_compat.capabilities import capability, require
from jaxcrimes._jax_compat.tracebacks import trace_on_vector, unfiltered_entries
from jaxcrimes.source import peek_locals

# The functions of JAX's that compare two pytrees, and the variables that hold those.
_COMPARISONS = {
    "_check_carry_type": ("in_carry", "out_carry"),
    "_check_branch_outputs": ("out_avals1", "out_avals2"),
    "tree_map": ("tree", "r2"),
}


class Compared(NamedTuple):
    """The carry that went in and the one that came out; two branches' results; or the first tree
    of a `tree.map` and a later one, which are then in `trees` too."""

    first: PyTreeDef
    second: PyTreeDef
    trees: tuple[Any, ...] = ()


def compared_trees(frames: Sequence[FrameType]) -> Compared | None:
    """The structures that a loop, a conditional or a `tree.map` found to differ."""
    return _read_compared(frames) if frames and COMPARED_TREES.available else None


def _read_compared(frames: Sequence[FrameType]) -> Compared | None:
    for frame in reversed(frames):
        names = _COMPARISONS.get(frame.f_code.co_name, ())
        found = peek_locals(frame) if names else {}
        if names and all(name in found for name in names):
            one, other = (found[name] for name in names)
            if frame.f_code.co_name == "tree_map":
                return Compared(found["treedef"], jax.tree.structure(other), (one, other))
            return Compared(one.tree, other.tree)
    return None


@capability("compared-trees", "Two pytrees that differ are not shown side by side.")
def COMPARED_TREES() -> bool:
    def compared(call: Callable[[], object]) -> list[Any]:
        try:
            call()
        except (TypeError, ValueError) as error:
            trees = _read_compared([entry.tb_frame for entry in unfiltered_entries(error)])
            return [tree.node_data()[0] for tree in trees[:2]] if trees else []
        return []

    def program(x: jax.Array) -> None:
        found = [
            compared(lambda: jax.lax.scan(lambda carry, _: ([*carry], None), (x,), x)),  # type: ignore[arg-type, return-value]
            compared(lambda: jax.lax.cond(True, lambda: (x,), lambda: [x])),
            compared(lambda: jax.tree.map(jax.lax.add, (x,), [x])),
        ]
        require(found == [[tuple, list]] * 3, "holds the pytrees that differ in its frames")

    with hooks.muted():
        trace_on_vector(program)
    return True
