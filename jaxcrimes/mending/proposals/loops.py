"""Turns a Python loop whose length is traced into `while_loop` or `fori_loop`."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from jaxcrimes.evidence.code.syntax import names_in
from jaxcrimes.evidence.errors.failure import Failure
from jaxcrimes.mending.drafts import Kind, Proposal
from jaxcrimes.mending.proposals import blocks
from jaxcrimes.mending.proposals.branches import condition, is_traced_test
from jaxcrimes.mending.proposals.editor import Editor

_WHILE = "Put the loop in the graph with `lax.while_loop`, which `jax.grad` cannot go through."
_FORI = "Put the loop in the graph with `lax.fori_loop`. With a traced bound it has no `jax.grad`."


def counted_loop(failure: Failure) -> Iterator[Proposal]:
    loop, editor = failure.statement, Editor(failure.span)
    if not isinstance(loop, ast.For) or loop.iter is not failure.call:
        return
    bounds, names = _bounds(loop, failure, editor), _carried(loop, failure)
    head = blocks.head_end(editor, loop.iter, loop.body)
    if not (bounds and names and head and blocks.is_movable(loop.body, failure)):
        return
    body = editor.fresh("loop_body")
    first, state = _function(editor, loop, body, names, f"{editor.of(loop.target)}, ")
    editor.put(editor.start(loop), head, first)
    _close(editor, loop, names, editor.call("jax.lax.fori_loop", *bounds, body, state))
    yield editor.proposal(_FORI, Kind.REWRITE, "fori_loop")


def loop(failure: Failure) -> Iterator[Proposal]:
    """A traced `while`, or a traced `break` or `continue` in a loop of any kind."""
    node = failure.deciding_statement
    if not isinstance(node, ast.If | ast.While) or not is_traced_test(node.test, failure):
        return
    holder, rest = blocks.following(node, failure.span.file)
    if isinstance(node, ast.While):
        yield from _while_loop(failure, node)
    elif isinstance(holder, ast.For | ast.While) and not node.orelse:
        if isinstance(node.body[-1], ast.Break):
            yield from _while_loop(failure, holder)
        elif isinstance(node.body[-1], ast.Continue) and rest and len(node.body) == 1:
            editor = Editor(failure.span)
            _guard(editor, node, rest, [], f"not {editor.operand(node.test)}")
            yield editor.proposal("Put the rest of the pass under the test.", Kind.REWRITE)


def _while_loop(failure: Failure, loop: ast.For | ast.While) -> Iterator[Proposal]:
    editor, names = Editor(failure.span), _carried(loop, failure)
    ifs = (each for each in loop.body if isinstance(each, ast.If) and not each.orelse)
    exits = [each for each in ifs if isinstance(each.body[-1], ast.Break)][:1]
    head = blocks.head_end(editor, loop.iter if isinstance(loop, ast.For) else loop.test, loop.body)
    if not (names and head and blocks.is_movable(loop.body, failure, *(e.body[-1] for e in exits))):
        return
    starts, counting = dict(zip(names, names, strict=True)), []
    if isinstance(loop, ast.For):
        if (bounds := _bounds(loop, failure, editor)) is None:
            return
        counter = name if (name := editor.of(loop.target)) != "_" else editor.fresh("count")
        starts = {counter: bounds[0]} | starts
        tests, counting = [f"{counter} < {bounds[1]}"], [f"{counter} += 1"]
        if not names_in(loop.iter).isdisjoint(names):
            return
    else:
        tests = [] if isinstance(loop.test, ast.Constant) else [condition(loop.test, editor)]
    for node in exits:
        done = editor.fresh("done")
        starts[done] = "False"
        tests.append(editor.call("jax.numpy.logical_not", done))
        rest = blocks.following(node, editor.file)[1]
        _guard(editor, node, rest, [f"{done} = {condition(node.test, editor)}"], done)
    going_on, body = editor.fresh("keep_going"), editor.fresh("loop_body")
    margin, inner, names = editor.margin(loop), editor.margin(loop.body[0]), list(starts)
    first, _ = _function(editor, loop, body, names)
    test = tests[0] if len(tests) == 1 else editor.call("jax.numpy.logical_and", *tests)
    test = f"({test})" if "\n" in test else test
    tester = f"{first.replace(body, going_on, 1)}\n{inner}return {test}"
    editor.put(editor.start(loop), head, f"{tester}\n\n{margin}{first}")
    call = editor.call("jax.lax.while_loop", going_on, body, _packed(list(starts.values())))
    _close(editor, loop, names, call, counting)
    yield editor.proposal(_WHILE, Kind.REWRITE, "while_loop")


def _guard(editor: Editor, node: ast.If, rest: list[ast.stmt], first: list[str], test: str) -> None:
    """`if ...: break` becomes a branch around the rest of the pass, which the next edit traces."""
    margin, before = editor.margin(node), node.body[:-1]
    step = editor.margin(node.body[0]).removeprefix(margin) or ("\t" if "\t" in margin else "    ")
    lines = list(first)
    if before:
        kept = editor.text[editor.offset(before[0].lineno) : editor.end(before[-1])]
        lines += [f"if {test}:\n{kept}", *["else:"] * bool(rest)]
    elif rest:
        lines.append(f"if not {test}:" if first else f"if {test}:")
    editor.replace(node, f"\n{margin}".join(lines))
    if rest:
        start, end = node.end_lineno or 0, rest[-1].end_lineno or 0
        moved = blocks.indented(editor.lines[start:end], step)
        editor.put(editor.offset(start + 1), editor.offset(end + 1), moved)


def _bounds(loop: ast.For, failure: Failure, editor: Editor) -> list[str] | None:
    match loop:
        case ast.For(ast.Name(counter), ast.Call(function, [_] | [_, _] as bounds, [])) if (
            failure.scope.value_of(function) is range
            and counter not in blocks.assigned(loop.body)
            and not blocks.is_read_after(counter, loop, editor.file)
        ):
            return ["0", *map(editor.argument, bounds)][-2:]
    return None


def _carried(loop: ast.For | ast.While, failure: Failure) -> list[str]:
    """The variables that a pass hands on. None of them may begin inside the loop."""
    file, names = failure.span.file, blocks.assigned(loop.body)
    carried = [name for name in names if blocks.is_bound_before(name, loop, file)]
    is_lost = any(blocks.is_read_after(name, loop, file) for name in set(names) - set(carried))
    return [] if is_lost or loop.orelse else [name for name in carried if name != "_"]


def _packed(parts: list[str]) -> str:
    return parts[0] if len(parts) == 1 else f"({', '.join(parts)})"


def _function(
    editor: Editor, loop: ast.For | ast.While, name: str, names: list[str], counter: str = ""
) -> tuple[str, str]:
    """The head of a function that takes the variables, and their first values."""
    if len(names) == 1:
        return f"def {name}({counter}{names[0]}):", names[0]
    state, inner = editor.fresh("state"), editor.margin(loop.body[0])
    return f"def {name}({counter}{state}):\n{inner}{', '.join(names)} = {state}", _packed(names)


def _close(
    editor: Editor,
    loop: ast.For | ast.While,
    names: list[str],
    call: str,
    last: list[str] = [],  # noqa: B006
) -> None:
    inner, listed = editor.margin(loop.body[0]), ", ".join(names)
    ending = [inner + line for line in (*last, f"return {listed}")]
    editor.add_below(loop, [*ending, "", f"{editor.margin(loop)}{listed} = {call}"])
