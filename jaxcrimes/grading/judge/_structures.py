"""Says where a result's structure or shape first differs from the expected one, and how."""

from __future__ import annotations

import collections
from collections.abc import Iterator, Sequence
from dataclasses import replace

from jaxcrimes.grading._messages import Skeleton

Shape = tuple[int, ...]
_ARRAY = Skeleton("array")
_MOST_KEYS = 6


def structure_difference(wanted: Skeleton, found: Skeleton, name: str = "result") -> str:
    """Sentences about the first place at which two unequal structures differ."""
    is_alike, want, got = _top(wanted) == _top(found), _describe(wanted), _describe(found)
    said = f"`{name}` must be {want}, but is {got}."
    said = f"It must return {want}, but returns {got}." if name == "result" else said
    said = "" if is_alike or wanted.kind == found.kind == "dict" else said
    if cause := next(_causes(wanted, found, name), ""):
        return f"{said} {cause[0].upper()}{cause[1:]}".strip()
    if not is_alike:
        return f"{said} Read the contract again."
    pairs = zip(_children(wanted, name).items(), found.children, strict=False)
    inner = (structure_difference(a, b, place) for (place, a), b in pairs if a != b)
    return next(inner, "It does not return one array for each leaf of its result.")


def _causes(wanted: Skeleton, found: Skeleton, name: str) -> Iterator[str]:
    whole = "the result" if name == "result" else f"`{name}`"
    if found.kind == "none":
        yield "Is a `return` missing?"
    if wanted.kind == "tuple" and found == _tree_of_tuples(wanted):
        tuples, one = ("pairs", "pair") if len(wanted.children) == 2 else ("tuples", "tuple")
        yield (
            f"That is a tree of {tuples}, where a {one} of trees is wanted. Call `jax.tree.map` "
            "once for each tree, or turn it inside out with `jax.tree.transpose`."
        )
    if wanted.kind == "array" and found.kind == "list" and found.children.count(_ARRAY) > 1:
        yield "`jnp.stack` makes one array of a list of them."
    for place in (place for place, child in _children(found, name).items() if child == wanted):
        if found.kind == "dict" and name.endswith(key := place.removeprefix(name)):
            yield f"The key {key[1:-1]} is nested twice: what belongs at `{name}` is at `{place}`."
        elif wanted.children or len(found.children) == 1:
            yield f"What {whole} should be is one level deeper, at `{place}`."
    for place, child in _children(wanted, name).items():
        if child == found and found.children:
            yield f"{whole} has the form that `{place}` alone should have."
    if wanted.kind == found.kind == "dict":
        lacking = [key for key in wanted.names if key not in found.names]
        extra = [key for key in found.names if key not in wanted.names]
        parts = [f"lacks {_keys(lacking)}"] * bool(lacking)
        parts += [f"should not have {_keys(extra)}"] * bool(extra)
        yield from [f"{whole} {', and '.join(parts)}."] * bool(parts)
    if _top(wanted) == _top(found) and wanted.kind != "dict":
        is_shuffled = collections.Counter(wanted.children) == collections.Counter(found.children)
        yield from [f"The parts of {whole} are in the wrong order."] * is_shuffled
    if wanted.children == found.children and {wanted.kind, found.kind} == {"tuple", "list"}:
        yield "To JAX, a list and a tuple are different structures."


def _top(skeleton: Skeleton) -> object:
    return skeleton.kind, skeleton.names, len(skeleton.children)


def _children(skeleton: Skeleton, name: str) -> dict[str, Skeleton]:
    keys = skeleton.names if skeleton.kind == "dict" else range(len(skeleton.children))
    return {f"{name}[{key!r}]": c for key, c in zip(keys, skeleton.children, strict=False)}


def _tree_of_tuples(trees: Skeleton) -> Skeleton | None:
    """A tuple of like trees, turned inside out."""

    def filled(tree: Skeleton) -> Skeleton:
        if tree.kind == "array":
            return Skeleton("tuple", (_ARRAY,) * len(trees.children))
        return replace(tree, children=tuple(map(filled, tree.children)))

    return filled(trees.children[0]) if len(set(trees.children)) == 1 else None


def _keys(keys: Sequence[str]) -> str:
    shown = ", ".join(map(repr, keys[:_MOST_KEYS])) + ", ..." * (len(keys) > _MOST_KEYS)
    return f"the key{'s' * (len(keys) > 1)} {shown}"


def _describe(skeleton: Skeleton) -> str:
    """Its top level only."""
    kind, count = skeleton.kind, len(skeleton.children)
    if kind in ("none", "array"):
        return "`None`" if kind == "none" else "an array"
    if kind == "other":
        return f"a `{''.join(skeleton.names)}`"
    if not count:
        return f"an empty {kind}"
    if kind == "dict":
        return f"a dict with {_keys(skeleton.names)}"
    items = "array" if set(skeleton.children) == {_ARRAY} else "item"
    return f"a {kind} of {count} {items}{'s' * (count > 1)}"


def shape_difference(wanted: dict[str, Shape], found: dict[str, Shape], name: str) -> str:
    """A sentence on what the shapes of one array suggest, or ""."""
    want, got = wanted[name], found[name]
    for other in (other for other in wanted if (wanted[other], found[other]) == (got, want)):
        return f"It and `{other}` have each other's shapes. Are they mixed up?"
    if sorted(want) == sorted(got):
        return "That is the transpose." if len(want) == 2 else "Its axes are in another order."
    for axis, length in enumerate(want):
        rest = want[:axis] + want[axis + 1 :]
        if got == rest and length > 1:
            return f"An axis of length {length} is gone. Was it summed, averaged or indexed?"
        if len(got) == len(want) and got[:axis] + got[axis + 1 :] == rest:
            how = {1: "long", -1: "short"}.get(got[axis] - length)
            return f"Axis {axis} is too {how} by one." if how and got[axis] > 1 else ""
    for axis, length in enumerate(got):
        if got[:axis] + got[axis + 1 :] == want and length > 1:
            return f"An axis of length {length} is left over. Is a sum or a mean missing?"
    return ""
