"""Which of the user's calls donate their arguments, and which one took a deleted array."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from jaxcrimes.evidence.code.arguments import Argument, UserCall
from jaxcrimes.evidence.code.expressions import Expression
from jaxcrimes.evidence.code.frames import function_around
from jaxcrimes.evidence.code.scope import method_name
from jaxcrimes.evidence.code.syntax import loop_around
from jaxcrimes.source import UNKNOWN, bindings_in, syntax_tree

_COPIES = ("copy", "deepcopy", "array", "device_get")


@dataclass(frozen=True)
class Donation:
    """`call` donates `argument`. `alias` is the code that keeps the array under another name."""

    call: UserCall
    argument: Argument
    alias: Expression | None = None


def donated_arguments(call: UserCall) -> list[Argument]:
    if (jit := call.wrapper("jit", "pjit", "pmap")) is None:
        return []
    if isinstance(policy := jit.option("donate"), str):  # Equinox's
        spared = {"none": len(call.arguments), "all": 0, "warn": 0}.get(policy, 1)
        return list(call.arguments[spared:])
    options = (jit.option(name, ()) for name in ("donate_argnums", "donate_argnames"))
    chosen = [part for o in options for part in (o if isinstance(o, tuple | list) else [o])]
    return [a for a in call.arguments if a.parameter in chosen or a.position in chosen]


def donation_of(used: Expression) -> Donation | None:
    """The call that donated what `used` names: by that name, by another, or as the only donor."""
    donors = [(call, each) for call in _calls_before(used) for each in donated_arguments(call)]
    names = _names_of(used)
    for call, argument in donors:
        if any(_overlaps(argument.name, name) for name in names):
            return Donation(call, argument)
    for call, argument in donors:
        if alias := next(_aliases(used, names, argument), None):
            return Donation(call, argument, alias)
    return Donation(*donors[0]) if len({call.span for call, _ in donors}) == 1 else None


def _calls_before(used: Expression) -> Iterator[UserCall]:
    """The calls in the files on the stack that may have run, the nearest above `used` first."""
    line, loop = used.node.lineno, loop_around(used.span)
    for file in dict.fromkeys([used.file, *(span.file for _, span in used.frames)]):
        calls = [n for n in ast.walk(syntax_tree(file) or used.node) if isinstance(n, ast.Call)]
        for node in sorted(calls, key=lambda n: (n.lineno >= line, abs(n.lineno - line))):
            written = used.beside(node, file)
            is_later = file == used.file and node.lineno > getattr(loop, "end_lineno", line)
            if not (is_later and function_around(written.span) is function_around(used.span)):
                yield UserCall.at(written)


def _names_of(used: Expression) -> list[str]:
    """Its own code, and what its function's callers passed for it."""
    passed = (
        e for e in used.history() if function_around(e.span) is not function_around(used.span)
    )
    return [used.text, *(each.text for each in passed)]


def _overlaps(first: str, second: str) -> bool:
    """Whether one names a part of the other, or all of it."""
    short, long = sorted((first, second), key=len)
    return long == short or long.startswith((f"{short}.", f"{short}["))


def _aliases(used: Expression, names: list[str], donated: Argument) -> Iterator[Expression]:
    tree = syntax_tree(used.file) or used.node
    stores = [(each.name, each.value) for each in bindings_in(tree, nested=True) if each.value]
    for node in ast.walk(tree):
        if method_name(node) in ("append", "insert") and node.args:  # type: ignore[attr-defined]
            stores.append((ast.unparse(node.func.value), node.args[-1]))  # type: ignore[attr-defined]
    sources = [*names, *(each.text for each in used.history())]
    sources += [  # What a loop takes it from.
        ast.unparse(node.iter)
        for node in ast.walk(tree)
        if isinstance(node, ast.For | ast.comprehension)
        and any(_overlaps(ast.unparse(node.target), name) for name in names)
    ]
    for target, value in sorted(stores, key=lambda store: -store[1].lineno):
        kept = used.beside(value)
        is_ours = any(_overlaps(target.replace("'", '"'), name) for name in sources)
        if is_ours and _shares(kept, donated.name):
            yield kept


def _shares(kept: Expression, name: str) -> bool:
    """Whether the code holds the same arrays as `name`. Copying a container copies no array."""
    node = kept.node
    if isinstance(node, ast.Name | ast.Attribute | ast.Subscript):
        return _overlaps(kept.text, name)
    parts: list[ast.expr] = []
    if isinstance(node, ast.Tuple | ast.List | ast.Dict):
        parts = node.values if isinstance(node, ast.Dict) else node.elts
    elif isinstance(node, ast.Call):
        called, function = kept.scope.api_name(node), kept.scope.value_of(node.func)
        if called == "copy" and isinstance(owner := getattr(node.func, "value", None), ast.expr):
            parts = [owner] if isinstance(kept.beside(owner).value, dict | list) else []
        elif called not in _COPIES and function is not UNKNOWN and isinstance(function, type):
            parts = [*node.args, *(each.value for each in node.keywords)]
        elif called in ("asarray", "device_put"):
            parts = node.args[:1]
    return any(_shares(kept.beside(part), name) for part in parts)
