"""Replaces a name that JAX has removed, or that comes from PyTorch."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from jaxcrimes.diagnosis.habits import failed_habit
from jaxcrimes.diagnosis.old_names import TREE_FUNCTIONS, renaming
from jaxcrimes.evidence.code.syntax import names_in
from jaxcrimes.evidence.errors.failure import Failure
from jaxcrimes.mending.drafts import Kind, Proposal
from jaxcrimes.mending.proposals.editor import Editor
from jaxcrimes.mending.proposals.mutation import may_rebind

_MOVED_IMPORTS = {
    ("jax.config", "config"): "jax",
    **{("jax", f"tree_{name}"): "jax.tree_util" for name in TREE_FUNCTIONS},
    **{("jax.experimental", name): "jax.example_libraries" for name in ("optimizers", "stax")},
}
_KEYWORDS = {
    "a_min": "min",
    "a_max": "max",
    "newshape": "shape",
    "dim": "axis",
    "keepdim": "keepdims",
}
# In PyTorch these give indices too, or divide by another count.
_NOT_THE_SAME = ("max", "min", "median", "sort", "std", "var", "split")
_MODULES = {"jnp": "jax.numpy", "jax": "jax", "np": "numpy"}
_WITHOUT_EFFECT = ("cuda", "cpu", "clone", "contiguous")


def removed(failure: Failure) -> Iterator[Proposal]:
    editor, node = Editor(failure.span), failure.node
    match failure.error, node:
        case AttributeError(), ast.Attribute() if names := renaming(failure):
            editor.replace(node, editor.name(names[1]))
        case ImportError(), ast.ImportFrom(str(module), aliases):
            homes = {_MOVED_IMPORTS.get((module, each.name)) for each in aliases}
            if len(homes) == 1 and (home := homes.pop()):
                editor.replace(node, editor.of(node).replace(module, home, 1))
        case TypeError(), ast.Call() if failure.library == "jax" or failed_habit(failure):
            old = [each for each in node.keywords if each.arg in _KEYWORDS]
            is_refused = any(f"'{each.arg}'" in failure.text for each in old)
            for each in old if is_refused and failure.called not in _NOT_THE_SAME else ():
                at = editor.start(each)
                editor.put(at, at + len(each.arg or ""), _KEYWORDS[each.arg or ""])
    yield editor.proposal("Use the name that JAX has for it now.", Kind.RESPELLING)


def respelling(failure: Failure) -> Iterator[Proposal]:
    """The spelling that the finding gives, where that is complete code."""
    if (habit := failed_habit(failure)) is None or not isinstance(habit.node, ast.Attribute):
        return
    editor, method, statement = Editor(failure.span), habit.node, failure.statement
    node = next((n for n in failure.nodes if getattr(n, "func", None) is method), method)
    meaning = "Use JAX's spelling."
    if method.attr in _WITHOUT_EFFECT and node is not method:
        yield editor.replace(node, editor.operand(method.value)).proposal(meaning, Kind.RESPELLING)
    spelt = re.match(r"Write `([^`]*)`(\.$|; outside)", habit.spelling)
    if spelt is None or "..." in spelt[1]:
        return
    try:
        (new,) = ast.parse(spelt[1]).body
    except SyntaxError:
        return
    # Any other name stands for something that the user must supply.
    if not names_in(new) <= names_in(node) | _MODULES.keys() | {"float"}:
        return
    is_statement = isinstance(statement, ast.Expr) and statement.value is node
    is_kept = statement and is_statement and may_rebind(method.value, statement, editor.file)
    if isinstance(new, ast.Assign) and not is_kept:
        return
    editor, text = Editor(failure.span), spelt[1]
    for name in (names_in(new) - names_in(node)) & _MODULES.keys():
        text = re.sub(rf"(?<![\w.]){name}\.", f"{editor.name(_MODULES[name])}.", text)
    is_loose = isinstance(new, ast.Expr) and isinstance(new.value, ast.BinOp | ast.Compare)
    is_nested = getattr(statement, "value", None) is not node
    editor.replace(node, f"({text})" if is_loose and is_nested else text)
    yield editor.proposal(meaning, Kind.RESPELLING)


def loose_sizes(failure: Failure) -> Iterator[Proposal]:
    """`jnp.zeros(2, 3)`."""
    call, editor = failure.call, Editor(failure.span)
    if call and failure.called in ("zeros", "ones", "empty") and failed_habit(failure):
        start, end = editor.start(call.args[0]), editor.end(call.args[-1])
        editor.put(start, end, f"({editor.text[start:end]})")
        yield editor.proposal("Pass the shape as one tuple.", Kind.RESPELLING)


def second_array(failure: Failure) -> Iterator[Proposal]:
    """`jnp.sum(a, b)` and the like, for two arrays of one shape."""
    pairs = {"sum": "add", "max": "maximum", "min": "minimum", "prod": "multiply"}
    call, name = failure.call, pairs.get(failure.called)
    if call and name and len(call.args) == 2 and not call.keywords:
        shapes = {getattr(failure.scope.value_of(each), "shape", None) for each in call.args}
        if len(shapes) == 1 and shapes.pop():
            editor = Editor(failure.span)
            editor.replace(call.func, editor.name(f"jax.numpy.{name}"))
            yield editor.proposal("Combine the two, element by element.", Kind.RESPELLING)
