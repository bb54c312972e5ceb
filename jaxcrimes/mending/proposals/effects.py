"""Moves printing, logging and checks from the trace to the run."""

from __future__ import annotations

import ast
import builtins
import json
from collections.abc import Iterator

import jax

from jaxcrimes._jax_compat.tracer_history import creation_stack
from jaxcrimes.evidence.code.scope import root_name
from jaxcrimes.evidence.errors.failure import Failure
from jaxcrimes.mending.drafts import Kind, Proposal
from jaxcrimes.mending.proposals import blocks
from jaxcrimes.mending.proposals.editor import Editor
from jaxcrimes.source import Span, enclosing_nodes, enclosing_scopes, is_user_file

PRINT = "Print with `jax.debug.print`, which shows the values on every call."


def shown(failure: Failure) -> Iterator[Proposal]:
    statement = failure.statement
    if not (isinstance(statement, ast.Expr) and isinstance(call := statement.value, ast.Call)):
        return
    is_print = failure.scope.value_of(call.func) is builtins.print
    if is_print and (text := debug_print(call, editor := Editor(failure.span))):
        yield editor.replace(call, text).proposal(PRINT, Kind.RESPELLING)
    if is_print or failure.scope.library_of(call) == "logging":
        editor, names = Editor(failure.span), _traced(failure)
        function = f"lambda {', '.join(names)}".strip() + f": {editor.of(call)}"
        editor.replace(call, editor.call("jax.debug.callback", function, *names))
        meaning = "Show it from `jax.debug.callback`, which gets the values on every call."
        yield editor.proposal(meaning, Kind.RESPELLING)


def _traced(failure: Failure) -> list[str]:
    """The variables that a callback for the statement must be given.

    It runs later, so it must also be given any other that is bound again by then.
    """
    scope, names = enclosing_scopes(failure.span)[0], []
    stores = [
        n.id
        for n in ast.walk(scope)
        if isinstance(getattr(n, "ctx", 0), ast.Store) and isinstance(n, ast.Name)
    ]
    for node in ast.walk(failure.statement or scope):
        if isinstance(node, ast.Name):
            value = failure.scope.value_of(node)
            is_traced = any(isinstance(leaf, jax.core.Tracer) for leaf in jax.tree.leaves(value))
            if is_traced or (node.id in stores and type(value) in (int, float)):
                names.append(node.id)
    return list(dict.fromkeys(names))


def debug_print(call: ast.Call, editor: Editor) -> str:
    """A `print` as a call of `jax.debug.print` that gives the same text; or ""."""
    values, parts = [], []
    for argument in call.args:
        text = ""
        for piece in argument.values if isinstance(argument, ast.JoinedStr) else [argument]:
            match piece:
                case ast.Constant(str(words)):
                    text += words.replace("{", "{{").replace("}", "}}")
                    continue
                case ast.FormattedValue(value, -1, None):
                    text += "{}"
                case ast.FormattedValue(value, -1, ast.JoinedStr([ast.Constant(str(form))])):
                    text += f"{{:{form}}}"
                case ast.FormattedValue() | ast.Starred():
                    return ""
                case value:
                    text += "{}"
            if any(
                isinstance(n, ast.Constant) and type(n.value) is str
                for n in ast.iter_child_nodes(value)
                if not isinstance(value, ast.Subscript)
            ):
                return ""
            if editor.scope.api_name(value) in (
                "str",
                "repr",
                "format",
                "float",
                "int",
                "item",
                "tolist",
            ):
                return ""
            # Before Python 3.12, the parts of an f-string have no places of their own.
            values.append(editor.argument(value) if value is argument else ast.unparse(value))
        parts.append(text)
    if call.keywords:
        return ""
    template = json.dumps(" ".join(parts), ensure_ascii=False)
    return editor.call("jax.debug.print", template, *values)


def checks(failure: Failure) -> Iterator[Proposal]:
    """An `assert`, or an `if` that only raises, becomes a function that a callback runs."""
    node, editor = failure.deciding_statement, Editor(failure.span)
    match node:
        case ast.Assert() | ast.If(body=[ast.Raise()], orelse=[]):
            pass
        case _:
            return
    # The error then comes out wrapped in one of JAX's, which a handler would not expect.
    has_handler = any(isinstance(n, ast.Try) for n in ast.walk(enclosing_scopes(failure.span)[-1]))
    names, margin = ", ".join(_traced(failure)), editor.margin(node)
    if has_handler or not names or editor.start(node) != editor.offset(node.lineno) + len(margin):
        return
    function, step = editor.fresh("check"), "\t" if "\t" in margin else "    "
    body = blocks.indented(editor.lines[node.lineno - 1 : node.end_lineno], step)
    call = editor.call("jax.debug.callback", function, names)
    text = f"{margin}def {function}({names}):\n{body}\n{margin}{call}\n"
    editor.put(editor.offset(node.lineno), editor.offset((node.end_lineno or 0) + 1), text)
    meaning = "Make the check in `jax.debug.callback`, which gets the values on every call."
    yield editor.proposal(meaning, Kind.REWRITE)


def constant_cache(failure: Failure) -> Iterator[Proposal]:
    """`if key not in cache: cache[key] = ...` that a trace filled with a tracer."""
    named = failure.scope.tracers_in(failure.node) if failure.node else {}
    tracers = [*failure.refused, *named.values()]
    places = (place for each in tracers for place in creation_stack(each) if is_user_file(place[0]))
    for file, line in dict.fromkeys(places):
        for node in enclosing_nodes(Span(file, line, line)):
            match node:
                case ast.If(
                    ast.Compare(ops=[ast.NotIn()], comparators=[cache]),
                    [*_, ast.Assign([target])],
                    [],
                ) if root_name(target) == root_name(cache):
                    editor = Editor(Span.of_node(file, node))
                    inner = editor.margin(node.body[0])
                    first, last = node.body[0].lineno, node.end_lineno or 0
                    step = inner.removeprefix(editor.margin(node))
                    body = blocks.indented(editor.lines[first - 1 : last], step)
                    head = f"{inner}with {editor.call('jax.ensure_compile_time_eval')}:\n"
                    editor.put(editor.offset(first), editor.offset(last + 1), head + body)
                    meaning = "Fill the cache with a real array, even during a trace."
                    yield editor.proposal(meaning, Kind.RESPELLING)
