"""Crime 10: one key is drawn from, or split, twice."""

from __future__ import annotations

import ast
import collections
import functools
import re
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

import jax
import numpy as np

from jaxcrimes._jax_compat.observing import in_backward_pass, unobserved
from jaxcrimes.diagnosis._syntax import FUNCTIONS, called_name, quote
from jaxcrimes.diagnosis.silent._calls import Call
from jaxcrimes.diagnosis.silent._flow import is_in_branch, uses
from jaxcrimes.diagnosis.silent._jaxprs import KEY_USES, contents
from jaxcrimes.diagnosis.silent._key_uses import KeyUses
from jaxcrimes.diagnosis.silent._stacks import Stack, joined, live_stack
from jaxcrimes.records import Finding, Origin
from jaxcrimes.source import Span, enclosing_nodes, source_line

_MOST_REMEMBERED = 20_000
_LARGEST_INPUT = 64
# Words with which people say that they want the same numbers again.
_ON_PURPOSE = re.compile(
    r"(?<![a-z])(eval|valid|val_|test|fixed|same|common|shared|again|reproduc|repeat|replay|crn|"
    r"antithetic|warm|timeit|block_until_ready)",
    re.IGNORECASE,
)
_SAME_FUNCTION_AGAIN = re.compile(r"grad|jit|jac|hessian|vmap|fast|compiled|eps|[jv][jv]p")
_COMPARING = re.compile(r"close|equal")
_LOOPS = (ast.For, ast.While, ast.ListComp, ast.GeneratorExp, ast.DictComp)


class KeyLedger:
    """Within a jaxpr keys are compared by how they are computed; between calls, by value."""

    def __init__(self) -> None:
        self._uses = functools.lru_cache(64)(KeyUses)
        self._used: collections.OrderedDict[Hashable, tuple[Stack, Hashable]]
        self._used = collections.OrderedDict()

    def cares_about(self, jaxpr: Any) -> bool:
        return not KEY_USES.isdisjoint(contents(jaxpr))

    def examine(self, call: Call, deadline: float) -> list[Finding]:
        if in_backward_pass():
            return []
        traced, outer = self._uses(call.jaxpr), live_stack()
        found = [
            _judge(joined(one.stack, outer), joined(two.stack, outer), one.route == two.route)
            for one, two in traced.repeats
        ]
        traced.repeats.clear()
        inputs = [*getattr(call.jaxpr, "consts", ()), *call.inputs]
        for use in traced.first:
            values = [_bytes_of(inputs[source]) for source in sorted(use.key.sources or ())]
            if values and None not in values:
                identity = values[0] if use.key.is_input else (id(traced), use.key.number, *values)
                found.append(
                    self._note(identity, joined(use.stack, outer), use.route or id(call.jaxpr))
                )
        return list(filter(None, found))

    def note_primitive(
        self, name: str, args: Sequence[Any], result: Any
    ) -> Iterator[Finding | None]:
        """An operation on keys that ran on its own, outside any jitted function."""
        with unobserved():
            value = _bytes_of(args[0])
        if value is None or in_backward_pass():
            return
        if name == "random_clone" or (name == "random_seed" and ("seed", value) in self._used):
            # Starting again from one seed is a request for the same numbers.
            self._used.clear()
        if name == "random_seed":
            self._used["seed", value] = (), None
        elif name != "random_clone":
            if name == "random_split" and value in self._used:
                self._forget(result)
            yield self._note(value, live_stack(), name)

    def _forget(self, parts: jax.Array) -> None:
        """The parts of a key that is split twice repeat too, which is the same mistake."""
        with unobserved():
            data = np.asarray(jax.random.key_data(parts))
        for part in (data, *data.reshape(-1, data.shape[-1])):
            self._used.pop(part.tobytes(), None)

    def _note(self, identity: Hashable, stack: Stack, operation: Hashable) -> Finding | None:
        if identity in self._used:
            earlier, earlier_operation = self._used[identity]
            return _judge(earlier, stack, operation == earlier_operation)
        self._used[identity] = stack, operation
        if len(self._used) > _MOST_REMEMBERED:
            self._used.popitem(last=False)
        return None


def _bytes_of(value: Any) -> bytes | None:
    if np.size(value) > _LARGEST_INPUT or (isinstance(value, jax.Array) and value.is_deleted()):
        return None
    if jax.dtypes.issubdtype(getattr(value, "dtype", float), jax.dtypes.prng_key):
        value = jax.random.key_data(value)
    return np.asarray(value).tobytes()


@functools.lru_cache(maxsize=1024)
def _judge(first: Stack, second: Stack, by_same_route: bool) -> Finding | None:
    if not first or not second or (first == second and not by_same_route):
        return None  # What a library does within one call is its own business.
    pairs = zip(reversed(first), reversed(second), strict=False)
    earlier, later = next(((a, b) for a, b in pairs if a != b), (None, None))
    if earlier is None or later is None:
        earlier = later = next((span for span in second if _is_in_loop(span)), second[0])
    if _is_on_purpose(first, second, earlier, later):
        return None
    notes = {earlier: "the key is first used here", second[0]: "the numbers are drawn here"}
    if first[0] == second[0] != later and (key := _key_never_replaced(second[0])):
        notes[later], later = "the key is used again from here", second[0]
        message = f"Every call draws from {key}, and nothing here replaces it: the numbers repeat."
    elif earlier == later:
        message = "Every pass uses the same random key here, so every pass gets the same numbers."
    else:
        message = f"This uses the same random key as line {earlier.line}, so it repeats those bits."
    return Finding.at(
        later,
        "key-reuse",
        message,
        "Make a fresh key for each use, with `key, subkey = jax.random.split(key)` or "
        "`jax.random.fold_in(key, step)`. To repeat numbers on purpose, use `jax.random.clone`.",
        origins=tuple(Origin(at.file, at.line, note) for at, note in notes.items() if at != later),
    )


def _key_never_replaced(draw: Span) -> str | None:
    """A global or an attribute of `self` that a function draws from, which no caller can mend."""
    nodes = enclosing_nodes(draw)
    functions = [node for node in nodes if isinstance(node, FUNCTIONS)]
    if not functions or not isinstance(call := nodes[0], ast.Call):
        return None
    key = next(iter([k.value for k in call.keywords if k.arg == "key"] + call.args), None)
    match key:
        case ast.Name(id=name) | ast.Attribute(value=ast.Name(id="self"), attr=name):
            if re.search("key|rng", name, re.IGNORECASE) and not _binds(functions[-1], key):
                return quote(key)
    return None


def _binds(function: ast.AST, variable: ast.expr) -> bool:
    parameters = [node.arg for node in ast.walk(function) if isinstance(node, ast.arg)]
    stores = [n for n in ast.walk(function) if isinstance(getattr(n, "ctx", None), ast.Store)]
    return ast.unparse(variable) in [*parameters, *map(ast.unparse, stores)]


def _is_in_loop(span: Span) -> bool:
    for node in enclosing_nodes(span):
        if isinstance(node, _LOOPS + FUNCTIONS):
            return isinstance(node, _LOOPS)
    return False


def _is_on_purpose(first: Stack, second: Stack, earlier: Span, later: Span) -> bool:
    lines = " ".join(
        source_line(span.file, span.line).partition("#")[0] for span in (earlier, later)
    )
    is_same_draw = first[0] == second[0]
    if earlier == later:
        return bool(_ON_PURPOSE.search(lines))
    if is_same_draw and (_ON_PURPOSE.search(lines) or _SAME_FUNCTION_AGAIN.search(lines)):
        return True
    if all(any(map(is_in_branch, stack)) for stack in (first, second)) and not is_same_draw:
        return True
    # Both results go into one comparison, or are the two sides of one choice.
    meetings = [
        {node for path in uses(span, hops=1) for node in path if _compares_or_chooses(node)}
        for span in (earlier, later)
    ]
    return bool(meetings[0] & meetings[1]) or bool(re.search(r"same|again|shared|common", lines))


def _compares_or_chooses(node: ast.AST) -> bool:
    if isinstance(node, ast.Compare):
        return isinstance(node.ops[0], ast.Eq)
    name = called_name(node)
    return isinstance(node, ast.Assert) or bool(_COMPARING.search(name)) or name == "where"
