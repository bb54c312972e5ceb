"""Gives an array a size that does not depend on any value."""

from __future__ import annotations

import ast
import collections
from collections.abc import Iterator

import jax.numpy as jnp
import numpy as np

from jaxcrimes.evidence.code.expressions import Expression
from jaxcrimes.evidence.code.frames import function_around
from jaxcrimes.evidence.code.syntax import names_in
from jaxcrimes.evidence.errors.failure import Failure
from jaxcrimes.mending.drafts import Kind, Proposal
from jaxcrimes.mending.proposals.editor import Editor
from jaxcrimes.source import UNKNOWN, bindings_in, enclosing_scopes

# How many `[0]`s lead from each function's result to its first find.
_DEPTHS = {"where": 2, "nonzero": 2, "flatnonzero": 1, "argwhere": 1, "unique": 1}
_REDUCTIONS = ("sum", "mean", "prod", "var", "std")
_IN_PYTHON = {"maximum": "max", "minimum": "min"}


class _Uses:
    """Where a function's values go, as far as its own syntax tells."""

    def __init__(self, failure: Failure) -> None:
        scope = enclosing_scopes(failure.span)[0]
        self.parents = {c: node for node in ast.walk(scope) for c in ast.iter_child_nodes(node)}
        self.stores = collections.Counter(each.name for each in bindings_in(scope, nested=True))

    def reads(self, name: str) -> list[ast.AST]:
        names = (node for node in self.parents if isinstance(node, ast.Name) and node.id == name)
        return [node for node in names if isinstance(node.ctx, ast.Load)]

    def are_first_only(self, node: ast.AST, depth: int) -> bool:
        """Whether `[0]` is taken of it `depth` times over, wherever it goes."""
        match self.parents.get(node):
            case _ if depth == 0:
                return True
            case ast.Subscript(slice=ast.Constant(0)) as item:
                return self.are_first_only(item, depth - 1)
            case ast.Assign([ast.Name(name) | ast.Tuple([ast.Name(name)]) as target]):
                depth -= isinstance(target, ast.Tuple)
                are_first = (self.are_first_only(each, depth) for each in self.reads(name))
                return self.stores[name] == 1 and all(are_first)
        return False

    def call_on(self, node: ast.AST) -> ast.Call | None:
        """`node.f(...)` or `f(node, ...)`, with any other arguments given by name."""
        outer = self.parents.get(node)
        is_method = isinstance(outer, ast.Attribute)
        call = self.parents.get(outer) if is_method and outer else outer
        if isinstance(call, ast.Call) and call.args == ([] if is_method else [node]):
            return call
        return None


def count(failure: Failure) -> Iterator[Proposal]:
    """`size=`, where only the first find is read. Any other use would see the padding."""
    call, depth = failure.call, _DEPTHS.get(failure.called, 0)
    if call and depth and not call.keywords and _Uses(failure).are_first_only(call, depth):
        editor = Editor(failure.span).add_argument(call, "size=1")
        meaning = "Ask for the first result only. Where there is none, you get 0 and no error."
        yield editor.proposal(meaning, Kind.REWRITE, "size=")


def masked_reduction(failure: Failure) -> Iterator[Proposal]:
    """`x[mask]` or `x[:n]`, of which nothing but a sum, a mean or the like is taken."""
    if not isinstance(part := failure.node, ast.Subscript):
        return
    editor, uses = Editor(failure.span), _Uses(failure)
    array, rank = editor.argument(part.value), getattr(failure.code(part.value).value, "ndim", 0)
    match part.slice:
        case ast.Slice(None, ast.Name() | ast.BinOp() as end, None):
            positions = editor.call("jax.numpy.arange", f"len({array})")
            mask, mask_rank = f"{positions} < {editor.of(end)}", 1
        case ast.Slice() | ast.Tuple():
            return
        case _:
            mask, mask_rank = editor.argument(part.slice), getattr(failure.tracer, "ndim", 0)
    if mask_rank < rank:
        mask = f"{mask if mask.isidentifier() else f'({mask})'}[:{', None' * (rank - 1)}]"
    places: list[ast.AST] = [part]
    match uses.parents[part]:
        case ast.Assign([ast.Name(name)]) as statement:
            if any(uses.stores[each] > 1 for each in (name, *names_in(part.value))):
                return
            places, chosen = uses.reads(name), editor.fresh(f"in_{name}")
            editor.replace(statement, f"{chosen} = {mask}")
            mask = chosen
    for call in map(uses.call_on, places):
        if call is None or (name := failure.scope.api_name(call)) not in _REDUCTIONS:
            return
        options = map(editor.of, call.keywords)
        editor.replace(call, editor.call(f"jax.numpy.{name}", array, *options, f"where={mask}"))
    yield editor.proposal("Keep the whole array, and say which entries count.", Kind.REWRITE)


def masked_update(failure: Failure) -> Iterator[Proposal]:
    """`x.at[mask].set(v)`, for one number `v` and a mask of the array's own shape."""
    match failure.call:
        case ast.Call(ast.Attribute(ast.Subscript(ast.Attribute(array, "at"), mask), "set"), [new]):
            shape = getattr(failure.code(array).value, "shape", None)
            is_full = failure.tracer is not None and shape == failure.tracer.shape
            if is_full and np.ndim(value := failure.code(new).value) == 0 and value is not UNKNOWN:
                editor = Editor(failure.span)
                parts = map(editor.argument, (mask, new, array))
                editor.replace(failure.call, editor.call("jax.numpy.where", *parts))
                yield editor.proposal("Choose each entry with `jnp.where`.", Kind.REWRITE)


def window(failure: Failure) -> Iterator[Proposal]:
    match failure.node:
        case ast.Subscript(array, ast.Slice(ast.expr() as start, ast.BinOp(a, ast.Add(), b), None)):
            for first, length in ((a, b), (b, a)):
                if ast.dump(first) == ast.dump(start):
                    editor = Editor(failure.span)
                    parts = map(editor.argument, (array, start, length))
                    editor.replace(
                        failure.node, editor.call("jax.lax.dynamic_slice_in_dim", *parts)
                    )
                    meaning = "Take a window of fixed length. At the end it is moved back to fit."
                    yield editor.proposal(meaning, Kind.REWRITE, "dynamic_slice")


def plain_size(failure: Failure) -> Iterator[Proposal]:
    """A size that `jnp` computed from plain numbers, and so made a tracer of."""
    for name in failure.scope.tracers_in(failure.node) if failure.node else ():
        used = next(n for n in ast.walk(failure.node) if ast.unparse(n) == name)  # type: ignore[arg-type]
        made = failure.code(used).made()  # type: ignore[arg-type]
        if function_around(made.span) is function_around(failure.span):
            yield from _without_jax(made)
    for argument in failure.call.args if failure.call else ():
        yield from _without_jax(failure.code(argument))


def _without_jax(made: Expression) -> Iterator[Proposal]:
    if made.scope.tracers_in(made.node):
        return
    editor = Editor(made.span)
    for call in (node for node in ast.walk(made.node) if isinstance(node, ast.Call)):
        name = made.scope.api_name(call)
        is_function = made.scope.value_of(call.func) is getattr(jnp, name, None)
        if is_function and hasattr(np, name):
            editor.replace(call.func, _IN_PYTHON.get(name) or editor.name(f"numpy.{name}"))
    yield editor.proposal("Compute the size without JAX, so that it stays a number.", Kind.REWRITE)
