"""Puts a draft's code in the place of the running program's, for a while."""

from __future__ import annotations

import ast
import collections
import contextlib
import copy
import gc
import linecache
import types
from collections.abc import Iterator
from typing import Any

from jaxcrimes._jax_compat.tracebacks import Patch
from jaxcrimes.evidence.code.frames import function_around
from jaxcrimes.evidence.code.functions import wrapper_name
from jaxcrimes.evidence.code.syntax import names_in
from jaxcrimes.mending.drafts import Draft
from jaxcrimes.mending.text import SourceText
from jaxcrimes.script import hold_source
from jaxcrimes.source import Function, bound_names, enclosing_nodes, evaluate, own_nodes

Names = dict[str, Any]
_REPEATABLE = (ast.FunctionDef, ast.ClassDef, ast.Assign, ast.AnnAssign, ast.Import, ast.ImportFrom)


@contextlib.contextmanager
def installed(draft: Draft) -> Iterator[None]:
    """Each function that exists already runs its edited code, whoever holds it."""
    with contextlib.ExitStack() as undo:
        replacements: dict[object, types.CodeType] = {}
        for file, before in draft.originals.items():
            text = draft.texts[file]
            undo.callback(linecache.cache.__setitem__, file, linecache.cache[file])
            hold_source(file, text)
            old, new = _functions_in(before, file), _functions_in(text, file)
            for name, codes in old.items():
                if len(codes) == len(new[name]):
                    places = [_place(code) for code in codes]
                    pairs = zip(places, new[name], strict=True)
                    replacements |= {at: code for at, code in pairs if places.count(at) == 1}
        everything = gc.get_objects() if replacements else []
        for function in [each for each in everything if type(each) is types.FunctionType]:
            code = replacements.get(_place(function.__code__))
            if code and code.co_freevars == function.__code__.co_freevars:
                undo.enter_context(Patch(function, "__code__", lambda _, c=code: c).applied())  # type: ignore[misc]
        yield


def _place(code: types.CodeType) -> tuple[str, str, int]:
    return code.co_filename, code.co_qualname, code.co_firstlineno


def _functions_in(text: str, file: str) -> dict[str, list[types.CodeType]]:
    found = collections.defaultdict(list)
    pending = [compile(text, file, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)]
    for code in pending:
        found[code.co_qualname].append(code)
        pending += [each for each in code.co_consts if isinstance(each, types.CodeType)]
    return found


def changed_statements(draft: Draft, file: str, scope: ast.AST) -> list[ast.stmt]:
    """Those of a module or a function itself, such as an import or a decorated `def`."""
    text, found = SourceText(file), []
    for at in draft.changed_places(file):
        span = text.span(at, at + 1)
        if function_around(span) is (scope if isinstance(scope, Function) else None):
            around = [each for each in enclosing_nodes(span) if isinstance(each, ast.stmt)]
            own = set(own_nodes(scope))
            found += [each for each in around if each in own][:1]
    return found


def statements_to_repeat(
    scope: ast.AST, changed: list[ast.stmt], names: Names, maps_too: bool
) -> list[ast.stmt]:
    """The `changed` ones, and those that wrap what they define, as `fast = jax.jit(f)` does."""
    found: list[ast.stmt] = []
    rebound: set[str] = set()
    for node in own_nodes(scope):
        if not isinstance(node, _REPEATABLE):
            continue
        heads = getattr(node, "decorator_list", [])
        if isinstance(node, ast.Assign) and isinstance(node.value, ast.Call):
            heads = [node.value] * bool(wrapper_name(evaluate(node.value.func, names)))
        parts = (evaluate(part, names) for head in heads for part in ast.walk(head))
        is_map = maps_too and "vmap" in map(wrapper_name, parts)
        defined = bound_names(ast.Module([node], []))
        if isinstance(node, ast.Assign) and defined & names_in(node.value):
            continue  # After `f = jax.vmap(f)`, what it was given is gone.
        is_due = is_map or any(names_in(head) & rebound for head in heads)
        if node in changed or (is_due and defined <= names.keys()):
            found.append(node)
            rebound |= defined
    return found


def repeat(statement: ast.stmt, file: str, names: Names, others: list[Names]) -> set[str]:
    """Run it in `names`, and give `others` what it defines in place of the old. Returns the names.

    An object of a class that is defined again is replaced by a copy of the new class.
    """
    module = ast.Module([statement], [])
    old = {name: names.get(name) for name in bound_names(module)}
    exec(compile(module, file, "exec", dont_inherit=True), names)
    renewed = {id(value): names[name] for name, value in old.items() if callable(value)}
    for variables in (names, *others) if renewed else ():
        for name, value in list(variables.items()):
            if id(value) in renewed:
                variables[name] = renewed[id(value)]
            elif id(type(value)) in renewed:
                variables[name] = copy.copy(value)
                object.__setattr__(variables[name], "__class__", renewed[id(type(value))])
    return set(old)
