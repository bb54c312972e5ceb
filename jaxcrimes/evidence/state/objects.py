"""The mutable objects that a function can reach, and a cheap way to see one change."""

from __future__ import annotations

import array
import collections
import contextlib
import contextvars
import functools
import gc
import inspect
import io
import itertools
import os
import queue
import random
import sys
import threading
import types
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np

from jaxcrimes.evidence.code.scope import is_users
from jaxcrimes.source import Span, function_syntax, is_user_file, returned_expression

_MOST_OBJECTS = 600
_MOST_ENTRIES = 200
_MOST_BYTES = 65536
_SEQUENCES = (list, tuple, collections.deque, set, frozenset)
# Other libraries' objects keep caches of their own, so only plain holders are opened.
_PLAIN_HOLDERS = (
    types.SimpleNamespace,
    collections.UserList,
    collections.UserDict,
    queue.Queue,
    threading.local,
)
_CACHED_FUNCTION: Any = type(functools.cache(len))
_ATOMS = (int, float, complex, str, bytes, type(None), jax.Array, np.generic)


@dataclass(frozen=True)
class Contents:
    """What an object holds directly: other objects by their path, and its own inner state."""

    entries: dict[str, Any]
    state: Any = None

    def same_as(self, other: Contents) -> bool:
        return (
            self.state == other.state
            and len(self.entries) == len(other.entries)
            and not self.changed_from(other)
        )

    def changed_from(self, earlier: Contents) -> list[str]:
        old = earlier.entries
        return [key for key, value in self.entries.items() if old.get(key, old) is not value]


class Namespace:
    """Part of a module's variables, as an object to watch. `names=None` stands for all."""

    def __init__(self, variables: dict[str, Any], names: frozenset[str] | None = None) -> None:
        self.variables, self.names = variables, names


class Closure:
    """The cells of a closure by their names, as an object to watch."""

    def __init__(self, cells: dict[str, types.CellType]) -> None:
        self.cells = cells


def contents_of(thing: Any) -> Contents:
    if isinstance(thing, Closure):
        return Contents({name: cell.cell_contents for name, cell in thing.cells.items()})
    if isinstance(thing, Namespace):
        return Contents(_variables(thing.variables, thing.names))
    if isinstance(thing, dict | type(os.environ)):
        items = dict.items(thing) if isinstance(thing, dict) else vars(thing)["_data"].items()
        entries = {f"[{_key_text(key)}]": value for key, value in _some(list(items))}
        return Contents(entries | _attributes(thing), len(items))
    if isinstance(thing, _SEQUENCES):
        fields = getattr(type(thing), "_fields", None)
        places = _some(list(enumerate(thing)))
        entries = {f".{fields[i]}" if fields else f"[{i}]": item for i, item in places}
        return Contents(entries | _attributes(thing), len(thing))
    return Contents(_attributes(thing) | _function_parts(thing), _inner_state(thing))


def reachable(roots: Mapping[str, Any], names: frozenset[str]) -> Iterator[tuple[str, Any]]:
    """Each object within reach and a path to it, nearest first, up to a bound.

    Of a library's module, only the attributes in `names` are within reach.
    """
    seen: set[int] = set()
    pending = collections.deque(roots.items())
    while pending and len(seen) < _MOST_OBJECTS:
        path, thing = pending.popleft()
        # `catch_warnings` swaps that module's variables for a while, and harms nothing.
        if isinstance(thing, _ATOMS) or id(thing) in seen or thing is warnings:
            continue
        seen.add(id(thing))
        if isinstance(thing, types.ModuleType):
            thing = Namespace(vars(thing), None if is_users(thing) else names)
        yield path, thing
        for step, entry in contents_of(thing).entries.items():
            pending.append((join_path(path, step), entry))


def join_path(path: str, step: str) -> str:
    """A step with no dot or bracket is a closure's variable, which is known by that name alone."""
    return (path + step).lstrip(".") if step[:1] in ".[" else step


def names_used_by(code: types.CodeType) -> frozenset[str]:
    inner = (names_used_by(item) for item in code.co_consts if isinstance(item, types.CodeType))
    return frozenset(code.co_names).union(*inner)


def holds_tracer(thing: object) -> bool:
    held = (contents_of(item).entries.values() for _, item in reachable({"": thing}, frozenset()))
    return any(isinstance(item, jax.core.Tracer) for item in itertools.chain([thing], *held))


def _some(items: list[Any]) -> list[Any]:
    half = _MOST_ENTRIES // 2
    return items if len(items) <= _MOST_ENTRIES else items[:half] + items[-half:]


def _key_text(key: Any) -> str:
    return repr(key) if type(key) in (str, bytes, int, float, bool) else f"<{id(key):x}>"


def _variables(variables: Mapping[str, Any], names: frozenset[str] | None = None) -> dict[str, Any]:
    chosen = list(variables) if names is None else [name for name in names if name in variables]
    return {f".{name}": variables[name] for name in chosen if not str(name).startswith("__")}


def _attributes(thing: Any) -> dict[str, Any]:
    # The test against JAX's protocol is slow, so plain functions are spared it.
    may_be_jitted = callable(thing) and not isinstance(thing, types.FunctionType)
    is_jitted = may_be_jitted and isinstance(thing, jax.stages.Wrapped)
    if not (is_users(thing) or isinstance(thing, _PLAIN_HOLDERS) or is_jitted):
        return {}
    found: dict[str, Any] = {}
    with contextlib.suppress(TypeError):
        found = _variables(vars(thing))
    if not isinstance(thing, type) and is_users(type(thing)):
        found[".__class__"] = type(thing)
        for name, slot in vars(type(thing)).items():
            if isinstance(slot, types.MemberDescriptorType):
                found[f".{name}"] = getattr(thing, name, None)
    return found


def _function_parts(thing: Any) -> dict[str, Any]:
    if isinstance(thing, contextvars.ContextVar):
        return {".get()": thing.get(None)}
    if isinstance(thing, types.MethodType | types.BuiltinMethodType):
        owner = None if isinstance(thing.__self__, types.ModuleType) else thing.__self__
        return {".__self__": owner, ".__func__": getattr(thing, "__func__", None)}
    if isinstance(thing, functools.partial):
        return {".func": thing.func, ".args": thing.args, ".keywords": thing.keywords}
    if not callable(thing) or isinstance(thing, type):
        return {}
    parts = {".__wrapped__": inspect.getattr_static(thing, "__wrapped__", None)}
    if isinstance(thing, types.FunctionType) and is_users(thing):
        code, defaults = thing.__code__, thing.__defaults__ or ()
        named = code.co_varnames[code.co_argcount - len(defaults) : code.co_argcount]
        parts |= dict(zip(named, defaults, strict=False)) | (thing.__kwdefaults__ or {})
        for name, cell in zip(code.co_freevars, thing.__closure__ or (), strict=True):
            with contextlib.suppress(ValueError):
                parts[name] = cell.cell_contents
    return parts


def cached_results(thing: Any) -> list[Any]:
    """What a function under `functools.cache` or `lru_cache` remembers, among other things."""
    if not isinstance(thing, _CACHED_FUNCTION):
        return []
    held = gc.get_referents(thing)
    return held + [value for item in held if type(item) is dict for value in item.values()]


def filled_cache(thing: object, step: str) -> tuple[Span, str] | None:
    """The `return` that fills a cached function, or the cached property `step`, and its name."""
    cache = inspect.getattr_static(type(thing), step[1:], None) if step else thing
    is_cache = isinstance(cache, functools.cached_property | _CACHED_FUNCTION)
    if not is_cache or (found := function_syntax(cache)) is None or not is_user_file(found[0]):
        return None
    file, function = found
    returned = returned_expression(function) or function
    return Span.of_node(file, returned), f"the cache of `{getattr(function, 'name', 'a lambda')}`"


def _inner_state(thing: Any) -> Any:
    if isinstance(thing, np.ndarray) and thing.dtype != object:
        stride = max(thing.nbytes // _MOST_BYTES, 1)
        return thing.flat[::stride].tobytes()
    if isinstance(thing, bytearray | array.array):
        return len(thing), bytes(thing[:_MOST_BYTES])
    if isinstance(thing, np.random.RandomState):
        _, key, *position = thing.get_state()
        return np.asarray(key).tobytes(), position
    if isinstance(thing, np.random.Generator):
        return repr(thing.bit_generator.state)
    if isinstance(thing, random.Random) and not isinstance(thing, random.SystemRandom):
        return thing.getstate()
    if isinstance(thing, itertools.count):
        return repr(thing)
    if isinstance(thing, queue.SimpleQueue):
        return thing.qsize()
    if isinstance(thing, types.GeneratorType) and thing.gi_frame:
        return thing.gi_frame.f_lasti, [id(value) for value in thing.gi_frame.f_locals.values()]
    if isinstance(thing, io.IOBase) and thing not in (sys.stdout, sys.stderr):
        with contextlib.suppress(OSError, ValueError):
            return thing.tell()
    return None
