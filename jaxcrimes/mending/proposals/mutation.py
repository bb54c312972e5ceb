"""Replaces a change in place by a new value under the same name."""

from __future__ import annotations

import ast
import dataclasses
from collections.abc import Iterator
from typing import Any

import jax

from jaxcrimes.evidence.code.arguments import UserCall
from jaxcrimes.evidence.code.expressions import Expression
from jaxcrimes.evidence.code.frames import program_nodes
from jaxcrimes.evidence.code.models import is_a
from jaxcrimes.evidence.code.scope import root_name
from jaxcrimes.evidence.code.syntax import statement_path
from jaxcrimes.evidence.errors.donations import donation_of
from jaxcrimes.evidence.errors.failure import Failure
from jaxcrimes.evidence.errors.operands import leaves_on_line
from jaxcrimes.evidence.programs.copies import is_deleted
from jaxcrimes.mending.drafts import Kind, Proposal
from jaxcrimes.mending.proposals import blocks
from jaxcrimes.mending.proposals.editor import Editor
from jaxcrimes.source import Function, Span, bindings_in, enclosing_scopes, results_of

_METHODS = {ast.Add: "add", ast.Sub: "subtract", ast.Mult: "multiply", ast.Div: "divide"}
_COPY = "Make an updated copy, under the same name."
_LOOKUPS = (ast.Name, ast.Attribute, ast.Subscript)


def item_assignment(failure: Failure) -> Iterator[Proposal]:
    match failure.statement:
        case ast.Assign([ast.Subscript() as target], value):
            method = "set"
        case ast.AugAssign(ast.Subscript() as target, operator, value) if (
            type(operator) in _METHODS
        ):
            method = _METHODS[type(operator)]
        case _:
            return
    editor, indices = Editor(failure.span), [target.slice]
    array: Any = target.value
    while isinstance(array, ast.Subscript) and not _is_array(array, failure):
        # `x[i][j]` is `x[i, j]`, if `i` is one number.
        if (
            getattr(index := failure.scope.value_of(array.slice), "shape", None) != ()
            and type(index) is not int
        ):
            return
        array, indices = array.value, [array.slice, *indices]
    statement = failure.statement
    if _is_array(array, failure) and may_rebind(array, statement, editor.file):
        name, index = editor.of(array), ", ".join(map(editor.of, indices))
        editor.replace(statement, f"{name} = {name}.at[{index}].{method}({editor.argument(value)})")
        yield editor.proposal(_COPY, Kind.RESPELLING)


def swap(failure: Failure) -> Iterator[Proposal]:
    """`x[i], x[j] = x[j], x[i]`, whose right side reads the old array in both forms."""
    match statement := failure.statement:
        case ast.Assign([ast.Tuple([ast.Subscript(array), *_] as targets)], ast.Tuple(values)):
            editor = Editor(failure.span)
            text = name = editor.of(array)
            for target, value in zip(targets, values, strict=False):
                if not isinstance(target, ast.Subscript) or editor.of(target.value) != name:
                    return
                text += f".at[{editor.of(target.slice)}].set({editor.argument(value)})"
            if may_rebind(array, statement, editor.file):
                yield editor.replace(statement, f"{name} = {text}").proposal(_COPY, Kind.RESPELLING)


def _is_array(node: ast.expr, failure: Failure) -> bool:
    return isinstance(failure.scope.value_of(node), jax.Array)


def may_rebind(node: ast.expr, statement: ast.stmt, file: str) -> bool:
    """Whether all who were meant to see a change in place will see the new value in `node`."""
    if any(isinstance(part, ast.Call) for part in ast.walk(node)):
        return False
    if not isinstance(node, ast.Name):
        return isinstance(node, _LOOKUPS)
    scope = enclosing_scopes(Span.of_node(file, statement))[0]
    sources = [each for each in bindings_in(scope) if each.name == node.id]
    for source in sources:
        if isinstance(source.statement, ast.For):
            return False
        if isinstance(source.value, _LOOKUPS):  # Another name for an array, or a view of one.
            other = root_name(source.value) or ""
            if not isinstance(source.value, ast.Name) or blocks.is_read_after(
                other, statement, file
            ):
                return False
    if isinstance(scope, ast.Module):
        return True
    is_given = any(each.is_parameter for each in sources)
    if not sources or (is_given and _is_awaited(node.id, scope)):
        return False
    return blocks.is_read_after(node.id, statement, file)


def _is_awaited(parameter: str, function: Function) -> bool:
    """Whether a caller goes on to read its own array, and is not handed the new one."""
    results = (part for each in results_of(function) for part in getattr(each, "elts", [each]))
    is_returned = any(getattr(each, "id", "") == parameter for each in results)
    name = getattr(function, "name", "<lambda>")
    for caller, node in program_nodes((), name):
        if not isinstance(node, ast.Call) or ast.unparse(node.func).rpartition(".")[2] != name:
            continue
        call = UserCall.at(Expression(node, caller))
        statement, given = statement_path(call.span)[-1], call.argument(parameter)
        if call.callee.wrappers or not isinstance(statement, ast.stmt):
            continue
        if isinstance(statement, ast.Expr) and statement.value is node:
            return True
        code = given.expression.node if given and given.expression else None
        is_kept = isinstance(code, _LOOKUPS) and ast.unparse(code) not in blocks.assigned(
            [statement]
        )
        root = root_name(code) if code and is_kept and not is_returned else None
        if root and blocks.is_read_after(root, statement, caller):
            return True
    return False


def frozen_field(failure: Failure) -> Iterator[Proposal]:
    match failure.statement:
        case ast.Assign([ast.Attribute(ast.Name(name) as owner, field)], value) if name != "self":
            editor, statement = Editor(failure.span), failure.statement
        case _:
            return
    thing, new = failure.scope.value_of(owner), editor.argument(value)
    if is_a(thing, "equinox"):
        text = editor.call("equinox.tree_at", f"lambda old: old.{field}", name, new)
    elif dataclasses.is_dataclass(thing):
        text = editor.call("dataclasses.replace", name, f"{field}={new}")
    else:
        text = f"{name}._replace({field}={new})"
    if may_rebind(owner, statement, editor.file):
        editor.replace(statement, f"{name} = {text}")
        yield editor.proposal(_COPY, Kind.RESPELLING)


def no_donation(failure: Failure) -> Iterator[Proposal]:
    """It costs memory and can change no result."""
    deleted = (leaf for leaf in leaves_on_line(failure) if is_deleted(leaf.value))
    used = next(filter(None, (leaf.argument.expression for leaf in deleted)), None)
    donation = donation_of(used) if used else None
    jit = donation.call.wrapper("jit", "pjit", "pmap") if donation else None
    if jit and isinstance(call := jit.expression.node, ast.Call):
        editor = Editor(jit.span)
        options = [each for each in call.keywords if (each.arg or "").startswith("donate")]
        if jit.expression.wrapping == "partial" and len(call.args) == len(call.keywords) == 1:
            editor.replace(call, editor.of(call.args[0]))
        elif len(options) == 1:
            editor.remove_keyword(call, options[0])
        meaning = "Donate nothing, since the array is still needed. Each call then makes a new one."
        yield editor.proposal(meaning, Kind.RESPELLING)
