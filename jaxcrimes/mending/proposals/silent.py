"""Edits for crimes that raise nothing. Their calls are over, so only a new run can try them."""

from __future__ import annotations

import ast
from collections.abc import Iterator

import jax

from jaxcrimes.evidence.code.scope import Scope
from jaxcrimes.evidence.code.syntax import names_in
from jaxcrimes.mending.drafts import Kind, Proposal
from jaxcrimes.mending.proposals import effects
from jaxcrimes.mending.proposals.editor import Editor
from jaxcrimes.mending.proposals.mutation import may_rebind
from jaxcrimes.records import Finding, Origin
from jaxcrimes.source import (
    Function,
    Span,
    bindings_in,
    enclosing_nodes,
    enclosing_scopes,
    own_nodes,
)

_SIMPLE = (ast.Expr, ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Return)


def _statement(place: Finding | Origin) -> Iterator[tuple[ast.stmt, Editor]]:
    """The simple statement on the line, if it has the line to itself."""
    for node in enclosing_nodes(Span(place.file, place.line, place.line))[:1]:
        editor = Editor(Span.of_node(place.file, node))
        rest = editor.text[editor.end(node) :].partition("\n")[0].partition("#")[0]
        if isinstance(node, _SIMPLE) and len(editor.margin(node)) == node.col_offset:
            yield from [(node, editor)] * (not rest.strip())


def debug_print(finding: Finding) -> Iterator[Proposal]:
    for statement, editor in _statement(finding):
        match statement:
            case ast.Expr(ast.Call(function) as call) if editor.scope.value_of(function) is print:
                if text := effects.debug_print(call, editor):
                    yield editor.replace(call, text).proposal(effects.PRINT, Kind.RESPELLING)


def kept_update(finding: Finding) -> Iterator[Proposal]:
    for statement, editor in _statement(finding):
        match statement:
            case ast.Expr(
                ast.Call(ast.Attribute(ast.Subscript(ast.Attribute(array, "at")) | array))
            ):
                if may_rebind(array, statement, editor.file):
                    editor.replace(statement, f"{editor.of(array)} = {editor.of(statement)}")
                    yield editor.proposal("Keep the new array.", Kind.RESPELLING)


def wait(finding: Finding) -> Iterator[Proposal]:
    for statement, editor in _statement(finding.origins[0]) if finding.origins else ():
        if isinstance(value := getattr(statement, "value", None), ast.Call):
            editor.wrap(value, "jax.block_until_ready")
            yield editor.proposal("Wait for the result before the clock stops.", Kind.RESPELLING)


def split_key(finding: Finding) -> Iterator[Proposal]:
    """The first use gets a part of its own, and leaves a new key under the old name."""
    places: list[Finding | Origin] = [finding, *finding.origins]
    places.sort(key=lambda place: place.line)
    for statement, editor in (found for place in places for found in _statement(place)):
        scope = enclosing_scopes(Span.of_node(editor.file, statement))[0]
        own = {each.name for each in bindings_in(scope)}
        is_repeated = any(isinstance(n, Function | ast.comprehension) for n in ast.walk(statement))
        keys = [node.args[0] for node in own_nodes(statement) if _is_draw(node, editor.scope)]  # type: ignore[attr-defined]
        if keys and isinstance(key := keys[0], ast.Name) and key.id in own and not is_repeated:
            part = editor.fresh("subkey")
            split = f"{key.id}, {part} = {editor.call('jax.random.split', key.id)}"
            editor.add_above(statement, [editor.margin(statement) + split])
            editor.replace(key, part)
            meaning = "Split the key before it is used. The random numbers change."
            yield editor.proposal(meaning, Kind.RESPELLING)
            return


def _is_draw(node: ast.AST, scope: Scope) -> bool:
    if not (isinstance(node, ast.Call) and node.args):
        return False
    is_random = scope.value_of(node.func) is getattr(jax.random, scope.api_name(node), None)
    return is_random and scope.api_name(node) not in ("key", "PRNGKey", "fold_in", "split")


def stable_log(finding: Finding) -> Iterator[Proposal]:
    """`log(softmax(x))` or `log(sigmoid(x))`, also with a name in between."""
    for statement, editor in _statement(finding):
        for call in ast.walk(statement):
            if not (editor.scope.api_name(call) == "log" and isinstance(call, ast.Call)):
                continue
            inner = _definition(call.args[0], statement, editor.file)
            name = editor.scope.api_name(inner)
            if name in ("softmax", "sigmoid") and editor.scope.library_of(inner) == "jax":
                arguments = editor.text[editor.end(inner.func) : editor.end(inner)]  # type: ignore[attr-defined]
                editor.replace(call, editor.name(f"jax.nn.log_{name}") + arguments)
        meaning = "Take the logarithm in one step, which never passes through 0."
        yield editor.proposal(meaning, Kind.RESPELLING)


def _definition(node: ast.expr, statement: ast.stmt, file: str) -> ast.expr:
    """What a name was given, if that code would still give the same."""
    bindings = bindings_in(enclosing_scopes(Span.of_node(file, statement))[0])
    values = [each.value for each in bindings if each.name == getattr(node, "id", None)]
    if len(values) != 1 or (value := values[0]) is None:
        return node
    later = (each.name for each in bindings if each.target.lineno >= value.lineno)  # type: ignore[attr-defined]
    return value if names_in(value).isdisjoint(later) else node
