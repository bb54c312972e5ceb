"""The user's names for the leaves of a tree of parameters, and for its parts."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import jax
from jax.tree_util import DictKey, GetAttrKey, SequenceKey

from jaxcrimes.evidence.code.arguments import path_text
from jaxcrimes.evidence.code.models import is_a

# The way to a leaf, in JAX's keys. Where it begins with a string, that is the name of the tree.
Keys = tuple[Any, ...]


def named_leaves(tree: object) -> list[tuple[Keys, Any]]:
    """In JAX's order. NNX's containers are looked through, so a leaf is `.layer.kernel`."""
    found = []
    for keys, part in jax.tree.leaves_with_path(tree, is_leaf=lambda each: is_a(each, "flax.nnx")):
        if not is_a(part, "flax.nnx"):
            found.append((keys, part))
            continue
        is_carrier = not is_a(part, "flax.nnx", "Module") and not is_a(part, "flax.nnx", "State")
        for inner, variable in jax.tree.leaves_with_path(part, is_leaf=_is_variable):
            # A transformation carries a module as a tuple of states, which are keyed by attribute.
            start = next((at for at, key in enumerate(inner) if isinstance(key, DictKey)), 0)
            way = tuple(map(_as_attribute, inner[start:])) if is_carrier else inner
            found += [((*keys, *way), leaf) for leaf in jax.tree.leaves(variable)]
    return found


def _is_variable(value: object) -> bool:
    return is_a(value, "flax.nnx", "Variable")


def _as_attribute(key: Any) -> Any:
    if not isinstance(key, DictKey):
        return key
    return SequenceKey(key.key) if isinstance(key.key, int) else GetAttrKey(str(key.key))


def shortest_names(chosen: Sequence[Keys], every: Sequence[Keys]) -> tuple[str, ...]:
    """The largest parts that hold only chosen leaves, such as `params["head"]`."""
    mixed = {keys[:end] for keys in set(every) - set(chosen) for end in range(len(keys) + 1)}
    parts = (
        next((keys[:end] for end in range(1, len(keys)) if keys[:end] not in mixed), keys)
        for keys in chosen
    )
    return tuple(dict.fromkeys(part[0] + path_text(part[1:]) for part in parts))
