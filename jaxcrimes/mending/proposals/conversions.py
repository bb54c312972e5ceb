"""Keeps a value in JAX where the code hands it to Python, `math`, NumPy or SciPy."""

from __future__ import annotations

import ast
import pkgutil
import sys
from collections.abc import Iterator

import jax
import numpy as np

from jaxcrimes.evidence.code.frames import function_around
from jaxcrimes.evidence.errors.failure import Failure
from jaxcrimes.mending.drafts import Kind, Proposal
from jaxcrimes.mending.proposals.editor import Editor

_COUNTERPARTS = {
    "math": ("jax.numpy", "jax.scipy.special"),
    **{name: (f"jax.{name}",) for name in ("numpy", "numpy.linalg", "numpy.fft")},
    **{f"scipy.{n}": (f"jax.scipy.{n}",) for n in ("special", "stats", "linalg", "signal", "fft")},
}
# Those of `math` that mean something else in JAX, and those that give an integer.
_NOT_THE_SAME = ("remainder", "isclose", "modf", "prod")
_WHOLE = ("floor", "ceil", "trunc")


def number(failure: Failure) -> Iterator[Proposal]:
    """`float(x)`, `int(x)` and `x.item()`."""
    editor, call = Editor(failure.span), failure.call
    if getattr(failure.tracer, "size", 1) != 1:
        return
    match call, failure.called:
        case ast.Call(ast.Attribute(value), []), "item":
            is_scalar = getattr(failure.scope.value_of(value), "shape", ()) == ()
            editor.replace(call, editor.operand(value) + ".reshape(())" * (not is_scalar))
        case ast.Call(args=[value], keywords=[]), "float" | "int" if failure.library == "builtins":
            editor.replace(call, f"{editor.operand(value)}.astype({failure.called})")
            # The function may be called with a Python number too, which has no `astype`.
            if not isinstance(value, ast.Call) or failure.scope.library_of(value) != "jax":
                editor = Editor(failure.span)
                editor.replace(
                    call, editor.call("jax.numpy.astype", editor.of(value), failure.called)
                )
    yield editor.proposal("Keep the number as an array.", Kind.RESPELLING)


def counterpart(failure: Failure) -> Iterator[Proposal]:
    """The function of the same name in JAX. One that is called for no result works in place."""
    call, statement = failure.call, failure.statement
    if call is None or (isinstance(statement, ast.Expr) and statement.value is call):
        return
    module, name = _home(call.func, failure)
    is_math = module == "math"
    if is_math and (name in _NOT_THE_SAME or (name == "log" and len(call.args) > 1)):
        return
    for path in (f"{each}.{name}" for each in _COUNTERPARTS.get(module, ())):
        try:
            pkgutil.resolve_name(path)
        except (AttributeError, ImportError):
            continue
        editor = Editor(failure.span)
        editor.replace(call.func, editor.name(path))
        editor.put(
            editor.end(call), editor.end(call), ".astype(int)" * (is_math and name in _WHOLE)
        )
        yield editor.proposal(f"Use `{path}`, which can be traced.", Kind.RESPELLING)
        return


def _home(node: ast.expr, failure: Failure) -> tuple[str, str]:
    """The module and the name of a function under any alias, as `("scipy.stats", "norm.cdf")`."""
    thing = failure.scope.value_of(node)
    for module in _COUNTERPARTS:
        members = vars(sys.modules[module]) if module in sys.modules else {}
        names = [name for name, member in members.items() if member is thing and name[0] != "_"]
        if names:
            return module, node.attr if getattr(node, "attr", "") in names else names[0]  # type: ignore[attr-defined]
    if isinstance(node, ast.Attribute):
        module, name = _home(node.value, failure)
        return (module, f"{name}.{node.attr}") if module == "scipy.stats" else ("", "")
    return "", ""


def table(failure: Failure) -> Iterator[Proposal]:
    """A list or a NumPy array with a traced index."""
    node, editor = failure.node, Editor(failure.span)
    if not isinstance(node, ast.Subscript) or not isinstance(node.ctx, ast.Load):
        return
    items, outer = failure.scope.value_of(node.value), failure.nodes[1]
    if isinstance(items, jax.Array | str | dict):
        return
    if isinstance(outer, ast.Call) and outer.func is node and not outer.keywords:
        parts = map(editor.argument, (node.slice, node.value, *outer.args))
        editor.replace(outer, editor.call("jax.lax.switch", *parts))
        yield editor.proposal("Choose the function with `lax.switch`.", Kind.REWRITE)
    elif not _loses_digits(items):
        editor.wrap(node.value, "jax.numpy.asarray")
        yield editor.proposal("Index a JAX array, which takes a traced index.", Kind.REWRITE)


def _loses_digits(items: object) -> bool:
    """The trial may never ask for the entry that does not fit."""
    is_whole = isinstance(items, np.ndarray) and items.dtype.kind in "iu"
    return is_whole and bool(np.abs(items).max(initial=0) >= 2**31)  # type: ignore[call-overload]


def buffer(failure: Failure) -> Iterator[Proposal]:
    """A NumPy array that the function makes and then fills with traced values."""
    match failure.statement:
        case ast.Assign([ast.Subscript(array)]) | ast.AugAssign(ast.Subscript(array)):
            made = failure.code(array).made()
            is_own = function_around(made.span) is function_around(failure.span)
            if is_own and isinstance(made.node, ast.Call) and function_around(made.span):
                module, name = _home(made.node.func, failure)
                if module == "numpy" and hasattr(jax.numpy, name):
                    editor = Editor(made.span)
                    editor.replace(made.node.func, editor.name(f"jax.numpy.{name}"))
                    yield editor.proposal("Fill a JAX array, not one of NumPy's.", Kind.REWRITE)


def list_as_index(failure: Failure) -> Iterator[Proposal]:
    if isinstance(node := failure.node, ast.Subscript):
        editor = Editor(failure.span).wrap(node.slice, "jax.numpy.array")
        yield editor.proposal("Pick the entries with an array, as NumPy does.", Kind.RESPELLING)


def list_as_array(failure: Failure) -> Iterator[Proposal]:
    editor = Editor(failure.span)
    for node in failure.call.args[:2] if failure.call and failure.library == "jax" else ():
        if isinstance(node, ast.ListComp) or type(failure.code(node).value) is list:
            editor.wrap(node, "jax.numpy.asarray")
    yield editor.proposal("Make the list an array first.", Kind.RESPELLING)


def key_data(failure: Failure) -> Iterator[Proposal]:
    """`int(key[0])` can only want one of the key's own numbers."""
    match failure.nodes:
        case [ast.Subscript(key), ast.Call(function), *_] if (
            failure.scope.value_of(function) is int
        ):
            editor = Editor(failure.span).wrap(key, "jax.random.key_data")
            yield editor.proposal("Read the key's numbers with `key_data`.", Kind.RESPELLING)
