"""Tells whether a function of the user's is written to do more than compute its result."""

from __future__ import annotations

import ast

from jaxcrimes.evidence.code.scope import Scope, root_name
from jaxcrimes.source import Function, Span, bindings_in

# These have an effect although their result is used.
_DO_MORE = ("open", "input", "print", "next")


def has_effect(file: str, function: Function) -> bool:
    """Whether it stores into an object that it did not make, or calls something for no result.

    A call that can only change one of its own variables is let off, and so is a check of Chex's.
    """
    own = {binding.name for binding in bindings_in(function) if not binding.is_parameter}
    for node in ast.walk(function):
        match node:
            case ast.Global() | ast.Nonlocal():
                return True
            case ast.Subscript() | ast.Attribute() if not isinstance(node.ctx, ast.Load):
                if root_name(node) not in own:
                    return True
            case ast.Call() if Scope.at(Span.of_node(file, node)).api_name(node) in _DO_MORE:
                return True
            case ast.Expr(ast.Call() as call) if root_name(call) not in own:
                library = Scope.at(Span.of_node(file, call)).library_of(call)
                is_in_place = library == "numpy" and call.args and root_name(call.args[0]) in own
                if not (is_in_place or library == "chex"):
                    return True
    return False
