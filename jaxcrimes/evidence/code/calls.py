"""Links a call in the user's code to the function that it runs, after the frames are gone."""

from __future__ import annotations

import ast
import types

import jax

from jaxcrimes.evidence.code.scope import Scope, is_users
from jaxcrimes.source import UNKNOWN, Function, Span, bindings_of, function_syntax


def function_called(call: ast.Call, file: str) -> tuple[str, Function] | None:
    """The file and definition, if it is the user's own and gets the arguments as they are given."""
    span = Span.of_node(file, call)
    function = Scope.at(span).value_of(call.func)
    if function is UNKNOWN and isinstance(call.func, ast.Name):
        match [binding.target for binding in bindings_of(call.func.id, span)]:
            case [ast.FunctionDef() as definition]:
                return file, definition
    if isinstance(function, jax.stages.Wrapped):
        function = getattr(function, "__wrapped__", None)
    function = function.__func__ if isinstance(function, types.MethodType) else function
    is_plain = isinstance(function, types.FunctionType) and not hasattr(function, "__wrapped__")
    return function_syntax(function) if is_plain and is_users(function) else None


def arguments_by_name(function: Function, call: ast.Call, file: str) -> dict[str, ast.AST]:
    """What each parameter is given, as far as no `*` or `**` hides it."""
    is_bound = isinstance(Scope.at(Span.of_node(file, call)).value_of(call.func), types.MethodType)
    positional = [each.arg for each in (*function.args.posonlyargs, *function.args.args)][is_bound:]
    known = {*positional, *(each.arg for each in function.args.kwonlyargs)}
    given: dict[str, ast.AST] = {k.arg: k.value for k in call.keywords if k.arg and k.arg in known}
    for name, argument in zip(positional, call.args, strict=False):
        if isinstance(argument, ast.Starred):
            break
        given[name] = argument
    return given
