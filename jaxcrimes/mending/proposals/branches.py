"""Turns a Python branch on a traced value into `where` or `cond`."""

from __future__ import annotations

import ast
import functools
from collections.abc import Iterator
from dataclasses import dataclass

import jax

from jaxcrimes.evidence.code.syntax import names_in
from jaxcrimes.evidence.errors.failure import Failure
from jaxcrimes.mending.drafts import Kind, Proposal
from jaxcrimes.mending.proposals import blocks
from jaxcrimes.mending.proposals.editor import Editor
from jaxcrimes.source import UNKNOWN, Function

# `where` computes both sides, so it takes only what has a finite slope everywhere.
_SMOOTH = {"abs", "absolute", "sign", "square", "tanh", "sin", "cos", "maximum", "minimum", "clip"}
_SMOOTH |= {"sum", "mean", "zeros", "ones", "zeros_like", "ones_like", "where", "array", "asarray"}
_WHERE = "Choose with `jnp.where`, which computes both sides and keeps one."
_COND = "Choose with `lax.cond`, which runs only the side that is taken."


@dataclass(frozen=True)
class _Choice:
    """A side of None leaves the variable as it is."""

    test: ast.expr
    sides: tuple[_Side, _Side]


_Side = _Choice | ast.expr | ast.AugAssign | None


def branch(failure: Failure) -> Iterator[Proposal]:
    node = failure.deciding_statement
    if not isinstance(node, ast.If | ast.IfExp) or not is_traced_test(node.test, failure):
        return
    if isinstance(node, ast.IfExp):
        yield from _in_one_line(failure, _Choice(node.test, (node.body, node.orelse)), [node], None)
        return
    rest = blocks.following(node, failure.span.file)[1]
    if Editor(failure.span).of(node).startswith("elif"):
        return
    # After a branch that returns, the rest of the function is the other branch.
    rest = rest if _returns(node.body) and not _returns(node.orelse) else []
    whole = [node, *rest]
    returns = [each for each in blocks.nodes_of(whole) if isinstance(each, ast.Return)]
    if not blocks.is_movable(whole, failure, *returns) or (returns and not _returns(whole)):
        return
    names = blocks.assigned(whole)
    if len(names) + bool(returns) == 1:
        name = "" if returns else names[0]
        if isinstance(choice := _side(whole, name, failure), _Choice):
            yield from _in_one_line(failure, choice, whole, name)
            return
    yield from _as_functions(failure, node, rest, bool(returns))


def is_traced_test(test: ast.expr, failure: Failure) -> bool:
    """False for `mask is not None and ...`, where one part keeps the other from being run."""
    match test:
        case ast.BoolOp(values=parts):
            return all(is_traced_test(part, failure) for part in parts[:-1])
        case ast.UnaryOp(ast.Not(), operand):
            return is_traced_test(operand, failure)
        case ast.Compare(ops=[ast.Is() | ast.IsNot(), *_]):
            return False
        case ast.Call() if failure.scope.api_name(test) in ("isinstance", "len", "hasattr"):
            return False
    names = (part for part in ast.walk(test) if isinstance(part, ast.Name))
    is_unknown = any(failure.scope.value_of(part) is UNKNOWN for part in names)
    loop = failure.deciding_statement
    if isinstance(loop, ast.While) and names_in(test) & set(blocks.assigned(loop.body)):
        return True
    return is_unknown or bool(failure.scope.tracers_in(test)) or failure.node in set(ast.walk(test))


def _returns(block: list[ast.stmt]) -> bool:
    """Whether every way through it returns a value."""
    match block:
        case [*_, ast.Return(value)]:
            return value is not None
        case [*_, ast.If(_, body, orelse)]:
            return _returns(body) and _returns(orelse)
    return False


def _side(block: list[ast.stmt], name: str, failure: Failure) -> _Side | bool:
    """What the block returns or leaves in `name`, as one expression; False if it is none."""
    match block:
        case [] if name:
            return None
        case [ast.Return(ast.expr() as value)] | [ast.Assign([ast.Name()], value)]:
            return False if isinstance(value, ast.Tuple) else value
        case [ast.AugAssign() as update]:
            return update
        case [ast.If(test, body, orelse), *rest] if not (rest and name):
            one, other = (_side(each, name, failure) for each in (body, orelse + rest))
            if not (isinstance(one, bool) or isinstance(other, bool)):
                return is_traced_test(test, failure) and _Choice(test, (one, other))
    return False


def _in_one_line(
    failure: Failure, choice: _Choice, whole: list, name: str | None
) -> Iterator[Proposal]:
    """`name` is "" for a result, and None for a conditional expression."""
    forms = [("where", False)] * _is_smooth(choice, failure) + [("cond", False), ("cond", True)]
    for form, as_floats in forms:
        editor = Editor(failure.span)
        text = _written(choice, editor, name or "", form, as_floats)
        text = text if name is None else f"{name} = {text}" if name else f"return {text}"
        editor.put(editor.start(whole[0]), editor.end(whole[-1]), text)
        yield editor.proposal(_WHERE if form == "where" else _COND, Kind.REWRITE)


def _written(side: _Side, editor: Editor, name: str, form: str, as_floats: bool) -> str:
    match side:
        case None:
            return name
        case ast.Constant(int(number)) if as_floats:
            return repr(float(number))
        case ast.AugAssign(op=operator, value=value):
            sign = ast.unparse(ast.BinOp(ast.Name("a"), operator, ast.Name("a"))).strip("a")
            return f"{name}{sign}{editor.operand(value)}"
        case ast.expr():
            return editor.argument(side)
    sides = [_written(each, editor, name, form, as_floats) for each in side.sides]
    test = condition(side.test, editor)
    if form == "where":
        return editor.call("jax.numpy.where", test, *sides)
    return editor.call("jax.lax.cond", test, *(f"lambda: {each}" for each in sides))


def _is_smooth(side: _Side, failure: Failure) -> bool:
    if isinstance(side, _Choice):
        return all(_is_smooth(each, failure) for each in side.sides)
    for node in ast.walk(side) if side else ():
        match node:
            case ast.Call() if failure.scope.api_name(node) not in _SMOOTH:
                return False
            case ast.BinOp(op=operator, right=right) | ast.AugAssign(op=operator, value=right):
                number = failure.scope.value_of(right)
                is_fixed = isinstance(right, ast.Constant) and type(number) in (int, float)
                if isinstance(operator, ast.Div | ast.Mod | ast.FloorDiv | ast.Pow):
                    is_root = isinstance(operator, ast.Pow) and type(number) is not int
                    if is_root or not (is_fixed and number):
                        return False
    return True


def _as_functions(
    failure: Failure, node: ast.If, rest: list[ast.stmt], returns: bool
) -> Iterator[Proposal]:
    """Each branch keeps its lines, under a `def` in place of its `if` or `else`."""
    editor, file, other = Editor(failure.span), failure.span.file, node.orelse + rest
    if (head := blocks.head_end(editor, node.test, node.body)) is None:
        return
    names = blocks.assigned([node, *rest])
    kept = [] if returns else [each for each in names if blocks.is_read_after(each, node, file)]
    used = {name for each in (*node.body, *other) for name in names_in(each)}
    given = [each for each in names if each in used and blocks.is_bound_before(each, node, file)]
    if any(isinstance(n, Function) for n in blocks.nodes_of([node])):
        return
    margin, inner = editor.margin(node), editor.margin(node.body[0])
    step, results = inner.removeprefix(margin), ", ".join(kept)
    functions = [editor.fresh("if_true"), editor.fresh("if_false")]
    heads = [f"def {name}({', '.join(given)}):" for name in functions]
    ending = [f"{inner}return {results}"] * bool(kept)
    if not (other or kept):
        functions[1] = f"lambda {', '.join(given)}".strip() + ": None"
    call = editor.call("jax.lax.cond", condition(node.test, editor), *functions, *given)
    last_lines = ["", margin + (f"{results} = " if kept else "return " * returns) + call]
    editor.put(editor.start(node), head, heads[0])
    if not (other or kept):
        editor.add_below(node, last_lines)
        yield editor.proposal(_COND, Kind.REWRITE)
        return
    editor.add_below(node.body[-1], [*ending, ""])
    start, last = editor.offset(node.body[-1].end_lineno + 1), (other or node.body)[-1]  # type: ignore[operator]
    lines = editor.lines[node.body[-1].end_lineno : last.end_lineno]
    if node.orelse and not editor.of(node.orelse[0]).startswith("elif"):
        at = next(n for n, line in enumerate(lines) if line.lstrip().startswith("else"))
        if lines[at].partition(":")[2].partition("#")[0].strip():
            return
        lines[at] = margin + heads[1] + lines[at].partition(":")[2]
        own = node.end_lineno - node.body[-1].end_lineno  # type: ignore[operator]
        text = "".join(lines[:own]) + blocks.indented(lines[own:], step)
    else:
        while lines and not lines[0].strip():
            del lines[0]
        body = blocks.indented(lines, step)
        if node.orelse:
            body = f"\n{body}".replace(f"\n{inner}elif", f"\n{inner}if", 1)[1:]
        text = f"{margin}{heads[1]}\n{body}"
    text += "".join(f"{line}\n" for line in (*ending, *last_lines))
    editor.put(start, editor.offset(last.end_lineno + 1), text)  # type: ignore[operator]
    yield editor.proposal(_COND, Kind.REWRITE)


def condition(test: ast.expr, editor: Editor) -> str:
    """The test with JAX's `and`, `or`, `not` and `in`."""
    match test:
        case ast.BoolOp(operator, values):
            is_and = isinstance(operator, ast.And)
            parts = [condition(each, editor) for each in values]
            if all(isinstance(each, ast.Compare | ast.BoolOp) for each in values):
                return (" & " if is_and else " | ").join(f"({part})" for part in parts)
            name = "jax.numpy.logical_and" if is_and else "jax.numpy.logical_or"
            return functools.reduce(functools.partial(editor.call, name), parts)
        case ast.UnaryOp(ast.Not(), operand):
            return editor.call("jax.numpy.logical_not", condition(operand, editor))
        case ast.Compare(left, [ast.In() | ast.NotIn() as operator], [items]):
            listed = editor.argument(items)
            if isinstance(items, ast.Set) or isinstance(editor.scope.value_of(items), set):
                listed = f"list({listed})"
            options = ["invert=True"] * isinstance(operator, ast.NotIn)
            table = editor.call("jax.numpy.asarray", listed)
            return editor.call("jax.numpy.isin", editor.argument(left), table, *options)
        case ast.Compare(left, [_, _, *_], others):
            if not any(isinstance(n, ast.Call) for each in others[:-1] for n in ast.walk(each)):
                pairs = zip([left, *others], others, strict=False)
                return " & ".join(
                    f"({editor.text[editor.start(a) : editor.end(b)]})" for a, b in pairs
                )
    return editor.argument(test)


def hidden_branch(failure: Failure) -> Iterator[Proposal]:
    """`and`, `or`, `not`, `in`, `max` and the like, which ask for a truth value themselves."""
    editor, call, name = Editor(failure.span), failure.call, failure.called
    if call and failure.library == "builtins" and call.args and not call.keywords:
        parts = [editor.argument(each) for each in call.args]
        if isinstance(call.args[0], ast.GeneratorExp):
            parts[0] = f"[{parts[0][1:-1]}]"
        if len(parts) > 1 and name in ("max", "min"):
            function = functools.partial(editor.call, f"jax.numpy.{name}imum")
            editor.replace(call, functools.reduce(function, parts))
        elif len(parts) == 1 and name in ("max", "min", "any", "all", "sorted"):
            if not isinstance(failure.scope.value_of(call.args[0]), jax.Array):
                parts[0] = editor.call("jax.numpy.asarray", parts[0])
            editor.replace(call, editor.call(f"jax.numpy.{name.removesuffix('ed')}", *parts))
        elif name == "bool":
            editor.replace(call, editor.call("jax.numpy.asarray", parts[0], "bool"))
        yield editor.proposal(f"Use JAX's own `{name}`, which needs no branch.", Kind.REWRITE)
        return
    tests = [node for node in failure.nodes[:3] if _is_logic(node)]
    if tests and not failure.deciding_statement and is_traced_test(tests[-1], failure):  # type: ignore[arg-type]
        test: ast.expr = tests[-1]  # type: ignore[assignment]
        # `x or default` gives one of its operands, and no truth value.
        values = map(failure.scope.value_of, getattr(test, "values", ()))
        if all(each is UNKNOWN or getattr(each, "dtype", type(each)) == bool for each in values):  # noqa: E721
            editor.replace(test, condition(test, editor))
            yield editor.proposal("Combine the tests as arrays, with no branch.", Kind.REWRITE)


def _is_logic(node: ast.AST) -> bool:
    match node:
        case ast.BoolOp(values=parts):
            return not any(isinstance(part, ast.BinOp | ast.Constant) for part in parts)
        case ast.UnaryOp(ast.Not()) | ast.Compare(ops=[ast.In() | ast.NotIn()] | [_, _, *_]):
            return True
    return False
