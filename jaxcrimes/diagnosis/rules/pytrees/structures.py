"""Two structures that must match do not: a carry, branches, or trees that are walked together."""

from __future__ import annotations

import ast
from collections.abc import Sequence

import jax

from jaxcrimes._jax_compat.messages import structures
from jaxcrimes._jax_compat.refused_calls import compared_trees
from jaxcrimes.diagnosis.call_wording import (
    blame,
    counted,
    display_of,
    pointer,
    returned_at,
    unpacking,
)
from jaxcrimes.diagnosis.rule import Evidence, Mistake, message_rule, record_rule, rule
from jaxcrimes.diagnosis.structure_wording import ABSENT, Comparison
from jaxcrimes.evidence.code.arguments import Argument, UserCall, loop_of
from jaxcrimes.evidence.code.wrappers import Callee, callee_of
from jaxcrimes.evidence.errors.failure import Failure
from jaxcrimes.source import UNKNOWN


@message_rule("carry-structure", structures.CARRY)
def carry_structure(failure: Failure) -> Mistake:
    call = failure.user_call
    message = "A loop's carry must keep its structure from step to step."
    fix = "Make the body return the structure that it is given."
    if (loop := loop_of(call)) is None:
        return _carry_in_library(failure, call, message, fix)
    body, first = loop.body, loop.first
    result = body.result
    returns = pointer(result, "the new carry is returned here")
    start = first.expression.made() if first.expression else None
    origins = [returns, pointer(start, "the first carry is made here")]
    span = result.span if result else (None if body.results else body.definition)
    if not (compared := compared_trees(failure.inner_frames)):
        return blame(failure, span, message, fix, origins)
    trees = compared[:2]
    if call and call.name == "fori_loop":  # JAX's own counters come first.
        trees = tuple(tree.children()[-1] for tree in trees)
    both = Comparison.of(*trees)
    message += " " + both.sentence("the first carry", "the one that the body returns")
    rows, parts = both.rows("first carry", "returned"), display_of(result)
    if (part := both.difference) is None:
        return blame(failure, span, message, fix, origins, rows)
    made = first.expression.made(part.path).span if first.expression else span
    if part.path and part.first in (ABSENT, "None"):
        span = made
        fix = f"Start the carry with zeros at `{part.text}`, or leave that out of what is returned."
    elif part.first == "None":
        span, fix = made, "Start the carry as arrays, such as zeros, like those returned."
    elif part.first == part.second.replace("a tuple", "a list"):
        span, fix = made, "Make it a tuple from the start: a list and a tuple count as different."
    elif part.second == "None" and not body.results and body.syntax:
        fix = f"`{body.name}` returns nothing. End it with a `return` of the new carry."
    elif part.second == ABSENT:
        fix = f"Return `{part.text}` too, even if the body does not change it."
    elif call and call.name == "scan" and parts and len(parts) == 2 and not part.path:
        fix += f" Here `{parts[0].text}` is the carry, and `{parts[1].text}` the output."
    return blame(failure, span, message, fix, origins, rows)


def _carry_in_library(failure: Failure, call: UserCall | None, message: str, fix: str) -> Mistake:
    """The library's carry holds the user's somewhere, so a path in it would mean nothing."""
    compared = compared_trees(failure.inner_frames)
    if part := Comparison.of(compared.first, compared.second).difference if compared else None:
        message += f" The first has {part.first} where the one that is returned has {part.second}."
    result = call.callee.result if call else None
    return blame(failure, result, message, fix)


@message_rule("scan-result", structures.NO_PAIR)
def scan_result(failure: Failure) -> Mistake:
    loop = loop_of(failure.user_call)
    body = loop.body if loop else Callee("")
    result, parts = body.result, display_of(body.result)
    message = "The body of a `scan` must return the pair `(carry, output)`."
    fix = "Return the new carry, and then this step's output or None."
    if parts:
        message += f" `{body.name}` returns {counted(len(parts), 'value')}."
        fix = "Put the parts of the carry in one tuple, and the outputs in another or None."
    elif result:
        message += f" `{body.name}` returns only `{result.text}`."
        fix = f"If that is the new carry, return `{result.text}, None`."
    span = result.span if result else (None if body.results else body.definition)
    return blame(failure, span, message, fix)


@rule("carry-unpacked", on=Failure, evidence=Evidence.VALUES)
def carry_unpacked(failure: Failure) -> Mistake | None:
    found = unpacking(failure)
    call = next(iter(failure.user_calls), None) if found else None
    if not (found and call and (loop := loop_of(call))):
        return None
    (targets, code), body, first = found, loop.body, loop.first
    value = code.value
    if value is not failure.scope.value_of(ast.Name(loop.carry)) or not isinstance(
        value, tuple | list
    ):
        return None
    message = (
        f"The carry `{loop.carry}` is unpacked into {len(targets)}, but the loop starts it with "
        f"{counted(len(value), 'value')}."
    )
    start = first.expression.made() if first.expression else None
    returned = display_of(body.result)
    returned = display_of(returned[0]) if returned and call.name == "scan" else returned
    is_the_start = start and returned and len(returned) == len(targets)
    fix = "Give the first carry, this unpacking and the returned carry the same parts."
    origin = pointer(start, "the first carry is made here")
    return blame(failure, start.span if start and is_the_start else None, message, fix, [origin])


@record_rule("branch-structure", structures.BRANCHES)
def branch_structure(failure: Failure, said: structures.Branches) -> Mistake:
    call, names = failure.user_call, ["the true branch", "the false branch"]
    given = [call.argument(name) if call else None for name in ("true_fun", "false_fun")]
    written = [each.expression if each else None for each in given]
    if said.other:
        listed = call.argument("branches") if call else None
        items = display_of(listed.expression if listed else None) or []
        written = [items[at] if at < len(items) else None for at in (0, said.other)]
        names = ["branch 0", f"branch {said.other}"]
    branches = [callee_of(each) if each else Callee("") for each in written]
    spans = list(map(returned_at, branches))
    origins = [
        pointer(s, f"{name} gives its result here") for s, name in zip(spans, names, strict=True)
    ]
    message = "Only one branch runs, but all must return the same structure."
    fix = "Return the same parts from each, with `jnp.zeros_like` where one has no value to give."
    if not (compared := compared_trees(failure.inner_frames)):
        return blame(failure, None, message, fix, origins)
    both = Comparison.of(*compared[:2])
    message += " " + both.sentence(*(f"the result of {name}" for name in names))
    sizes = [tree.num_leaves for tree in compared[:2]]
    span = spans[sizes.index(min(sizes))] if sizes[0] != sizes[1] else None
    if sizes[0] == sizes[1]:
        fix = "Return the same kind of container from each, with the same keys."
    return blame(failure, span, message, fix, origins, both.rows(*names))


@message_rule("trees-differ", structures.TREES, structures.TANGENTS)
def trees_differ(failure: Failure) -> Mistake:
    call = failure.user_call
    message = "Pytrees that are walked together must have the same structure."
    fix = "Build one from the other, as with `jax.tree.map(jnp.zeros_like, tree)`."
    trees = [each for each in call.arguments if each.value is not UNKNOWN] if call else []
    trees = [each for each in trees if not callable(each.value) or each.leaves != [each.whole]]
    pair: Sequence[Argument | None]
    if compared := compared_trees(failure.inner_frames):
        pair = [next((e for e in trees if e.value is tree), None) for tree in compared.trees]
        both = Comparison.of(compared.first, compared.second, is_prefix=True)
    elif call and call.name in ("map", "tree_map", "jvp", "apply_updates"):
        shapes = [jax.tree.structure(each.value) for each in trees]
        compared_to = (Comparison.of(shapes[0], other, call.name != "jvp") for other in shapes[1:])
        found = zip(([trees[0], other] for other in trees[1:]), compared_to, strict=True)
        pair, both = next((each for each in found if each[1].difference), ([], Comparison(())))
    else:
        pair, both = [], Comparison(())
    if (part := both.difference) is None:
        return blame(failure, None, message, fix)
    names = [
        _tree_name(each, other) for each, other in zip(pair, ("one", "the other"), strict=True)
    ]
    message += " " + both.sentence(*names)
    if "None" in (part.first, part.second):
        fix = "None is an empty tree. To make it a leaf, pass `is_leaf=lambda x: x is None`."
    elif ABSENT in (part.first, part.second):
        fix = f"Give both of them `{part.text}`, or neither."
    elif not part.path and part.second == "one array" and call and call.name.endswith("map"):
        fix = f"To use {names[1]} with every leaf, let the function close over it."
    elif not part.path:
        fix = "Give both the same kind of container, or pass the part of one that fits the other."
    origins = [
        each.expression.made(part.path).origin(f"{name} is made here")
        for each, name in zip(pair, names, strict=True)
        if each and each.expression
    ]
    rows = both.rows(*(name.strip("`") for name in names))
    return blame(failure, None, message, fix, origins, rows)


def _tree_name(argument: Argument | None, otherwise: str) -> str:
    return f"`{argument.expression.text}`" if argument and argument.expression else otherwise


@message_rule("leaf-count", structures.LEAF_COUNT)
def leaf_count(failure: Failure) -> Mistake:
    call = failure.user_call
    values = [each.value for each in call.arguments] if call else []
    message = "The number of leaves is not the number that the structure was flattened into."
    match values:
        case [jax.tree_util.PyTreeDef() as tree, [*leaves]]:
            message = f"The structure has {tree.num_leaves} leaves, but gets {len(leaves)}."
    fix = "Keep one value for each leaf, in order; or use `jax.tree.map`, which does both steps."
    return blame(failure, None, message, fix)


@message_rule("mixed-keys", structures.UNSORTED_KEYS)
def mixed_keys(failure: Failure) -> Mistake:
    call = failure.user_call
    why = "JAX sorts a dict's keys to flatten it"
    fix = "Use keys of one type that can be sorted, such as strings, or an `OrderedDict`."
    for argument in call.arguments if call else ():
        if type(argument.value) is dict and argument.leaves == [argument.whole]:
            kinds = " and ".join(sorted({type(key).__name__ for key in argument.value}))
            message = f"{why}, but cannot sort all of those in `{argument.name}`, of type {kinds}."
            made = argument.whole.made
            return blame(failure, made, message, fix)
    return blame(failure, None, f"{why}, but cannot sort those of a dict here.", fix)
