"""Marks an argument static, or makes a static one hashable."""

from __future__ import annotations

import ast
import dataclasses
import enum
import inspect
from collections.abc import Iterator

import jax

from jaxcrimes._jax_compat.tracer_history import why_traced
from jaxcrimes.evidence.code.arguments import Argument, UserCall
from jaxcrimes.evidence.code.classes import attributes_of, class_syntax
from jaxcrimes.evidence.code.expressions import Expression
from jaxcrimes.evidence.code.frames import loops_around, program_nodes
from jaxcrimes.evidence.code.functions import GRADIENTS
from jaxcrimes.evidence.code.scope import is_users
from jaxcrimes.evidence.code.syntax import loop_around
from jaxcrimes.evidence.errors.failure import Failure
from jaxcrimes.mending.drafts import Kind, Proposal
from jaxcrimes.mending.proposals.editor import Editor
from jaxcrimes.source import UNKNOWN, Span, bindings_of, enclosing_nodes, enclosing_scopes


def flag(failure: Failure) -> Iterator[Proposal]:
    """A `bool` compiles twice at most, so it comes before any other edit.

    So does any setting under `grad`, which a loop with a traced bound would not let through.
    """
    if any(each.wrapper(*GRADIENTS) for each in failure.user_calls):
        yield from setting(failure)
    for call, arguments in _traced_arguments(failure):
        if all(_is_flag(call, each, failure) for each in arguments):
            yield from _marked(call, arguments, Kind.REWRITE)


def setting(failure: Failure) -> Iterator[Proposal]:
    for call, arguments in _traced_arguments(failure):
        if all(type(a.value) is int and _is_fixed(call, a, failure) for a in arguments):
            yield from _marked(call, arguments, Kind.REWRITE)


def non_array(failure: Failure) -> Iterator[Proposal]:
    """A string, a function, or an object that nothing changes once it is made."""
    if (call := failure.user_call) is None:
        return
    static, arguments = call.static_arguments(), []
    for each in (each for each in call.arguments if all(each is not s for s in static)):
        value = each.value
        is_object = is_users(value) and jax.tree_util.all_leaves([value])
        if isinstance(value, str | enum.Enum) or inspect.isroutine(value) or is_object:
            is_changed = is_object and _is_changed(set(attributes_of(value)), failure)
            if is_changed or not (isinstance(value, str) or _is_fixed(call, each, failure)):
                return
            arguments.append(each)
    yield from _marked(call, arguments, Kind.RESPELLING)


def _traced_arguments(failure: Failure) -> Iterator[tuple[UserCall, list[Argument]]]:
    """The jitted call, and those of its arguments from which the refused value is computed."""
    tracing = why_traced(failure.tracer) if failure.tracer is not None else None
    call = next((each for each in failure.user_calls if each.wrapper("jit")), None)
    if call and tracing and tracing.arguments and tracing.transformation == "jit":
        arguments = list(filter(None, map(call.argument, tracing.arguments)))
        if len(arguments) == len(tracing.arguments):
            yield call, arguments


def _given(call: UserCall, argument: Argument, failure: Failure) -> Iterator[Expression | None]:
    """The code for the parameter in each of the program's calls of the function."""
    name = call.called.text.rpartition(".")[2]
    yield argument.expression
    for file, node in program_nodes(failure.frames, name):
        if isinstance(node, ast.Call) and ast.unparse(node.func).rpartition(".")[2] == name:
            given = UserCall.at(call.expression.beside(node, file)).argument(argument.parameter)
            yield from [given.expression] if given else ()


def _is_fixed(call: UserCall, argument: Argument, failure: Failure) -> bool:
    """Whether every call gives it a value that is set once, outside any loop."""
    return all(e and _is_constant(e.node, e.file) for e in _given(call, argument, failure))


def _is_flag(call: UserCall, argument: Argument, failure: Failure) -> bool:
    """Whether it is a `bool`, and no call computes it, which might give an array."""
    nodes = (e.made().node for e in _given(call, argument, failure) if e)
    is_computed = any(isinstance(node, ast.Compare | ast.Subscript | ast.BinOp) for node in nodes)
    return type(argument.value) is bool and not is_computed


def _is_constant(node: ast.expr, file: str, depth: int = 0) -> bool:
    span = Span.of_node(file, node)
    if any(isinstance(n, ast.Call | ast.Lambda) for n in ast.walk(node)) and not depth:
        return loop_around(span) is None and len(enclosing_scopes(span)) == 1
    for name in (part for part in ast.walk(node) if isinstance(part, ast.Name)):
        sources = bindings_of(name.id, span)
        if len(sources) > 1 or any(each.is_parameter for each in sources):
            return False
        for each in sources:
            if loop_around(Span.of_node(file, each.statement)):  # type: ignore[arg-type]
                return False
            if each.value and (depth > 4 or not _is_constant(each.value, file, depth + 1)):
                return False
    return not loops_around(span) or isinstance(node, ast.Constant)


def _is_changed(fields: set[str], failure: Failure) -> bool:
    """Whether any code but a constructor stores into an attribute of one of these names."""
    for file, node in program_nodes(failure.frames, *fields):
        if isinstance(node, ast.Attribute) and node.attr in fields:
            around = enclosing_nodes(Span.of_node(file, node))
            is_stored = any(isinstance(getattr(n, "ctx", 0), ast.Store) for n in around[:2])
            is_grown = getattr(around[1], "attr", "") in ("append", "extend", "update", "pop")
            if (is_stored or is_grown) and "__init__" not in (
                getattr(n, "name", "") for n in around
            ):
                return True
    return False


def _marked(call: UserCall, arguments: list[Argument], kind: Kind) -> Iterator[Proposal]:
    jit, names = call.wrapper("jit"), [each.parameter for each in arguments]
    if not (jit and names and all(map(str.isidentifier, names))) or jit.library == "equinox":
        return
    if jit is not call.callee.wrappers[0]:
        return
    editor, node = Editor(jit.span), jit.expression.node
    listed = [f'"{name}"' for name in names]
    if len(options := [each for each in jit.options if each.startswith("static_")]) > 1:
        return
    for option in options:
        if option == "static_argnums":
            listed = [
                str(call.callee.parameters.index(n)) for n in names if n in call.callee.parameters
            ]
        old = jit.options[option].node
        parts = getattr(old, "elts", [old] if isinstance(old, ast.Constant) else None)
        if parts is None:
            return
        editor.replace(old, f"({', '.join([*map(editor.of, parts), *listed])})")
    added = f"static_argnames={listed[0] if len(listed) == 1 else '(' + ', '.join(listed) + ')'}"
    if not options and isinstance(node, ast.Call):
        editor.add_argument(node, added)
    elif not options:
        editor.wrap(node, "functools.partial", added)
    shown = " and ".join(f"`{name}`" for name in names)
    yield editor.proposal(f"Mark {shown} static: each value compiles once.", kind, "static_arg")


def hashable(failure: Failure) -> Iterator[Proposal]:
    for argument in failure.user_call.static_arguments() if failure.user_call else ():
        if (code := argument.expression) is None:
            continue
        kind, editor = type(argument.value), Editor(code.span)
        if argument.value is UNKNOWN and isinstance(code.node, ast.Call):
            kind = code.scope.value_of(code.node.func)
        if isinstance(code.node, ast.List):
            items = editor.of(code.node)[1:-1]
            editor.replace(code.node, f"({items}{',' * (len(code.node.elts) == 1)})")
        elif kind is list or isinstance(code.node, ast.ListComp):
            editor.replace(code.node, f"tuple({editor.of(code.node)})")
        elif dataclasses.is_dataclass(kind) and kind.__hash__ is None:
            fields = {each.name for each in dataclasses.fields(kind)}
            syntax = None if _is_changed(fields, failure) else class_syntax(kind)
            yield from _frozen(*syntax) if syntax else ()
        yield editor.proposal("Pass a tuple, which has a hash.", Kind.RESPELLING, "tuple")


def _frozen(file: str, definition: ast.ClassDef) -> Iterator[Proposal]:
    for node in definition.decorator_list:
        editor = Editor(Span.of_node(file, node))
        if editor.scope.value_of(getattr(node, "func", node)) is dataclasses.dataclass:
            if isinstance(node, ast.Call):
                editor.add_argument(node, "frozen=True")
            else:
                editor.replace(node, f"{editor.of(node)}(frozen=True)")
            yield editor.proposal("Freeze the class, which gives it a hash.", Kind.RESPELLING)
