"""Puts back what a call changes in the user's variables, containers and objects."""

from __future__ import annotations

import collections
import contextlib
import inspect
import itertools
import operator
import random
import types
from collections.abc import Iterable, Iterator
from typing import Any

import jax
import numpy as np

from jaxcrimes.evidence.code.scope import is_users
from jaxcrimes.mending.trials.guard import Abandoned

_MOST_OBJECTS = 300_000
_PLAIN = frozenset({int, float, bool, str, bytes, complex, type(None), types.ModuleType})
_EMPTY = object()


class SavedState:
    """All that can be reached from `roots`. NumPy's arrays are locked, as copies may not fit."""

    def __init__(self, roots: Iterable[object], skipped: Iterable[object]) -> None:
        self._contents: list[tuple[Any, list[Any]]] = []
        self._arrays: list[np.ndarray] = []
        self._generators: list[Any] = [random, np.random]
        seen, pending = set(map(id, skipped)), list(roots)
        while pending:
            if type(thing := pending.pop()) in _PLAIN or id(thing) in seen:
                continue
            seen.add(id(thing))
            if len(seen) > _MOST_OBJECTS:
                raise Abandoned
            if isinstance(thing, np.ndarray):
                self._arrays += [thing] * _can_be_unlocked(thing)
            elif type(thing) in (np.random.Generator, np.random.RandomState, random.Random):
                self._generators.append(thing)
            else:
                self._contents.append((thing, contents := _contents(thing)))
                pending += contents + _fixed_parts(thing)
        self._contents = [each for each in self._contents if each[1] or _is_container(each[0])]

    @contextlib.contextmanager
    def restored(self) -> Iterator[list[Any]]:
        """When the block has ended, the list holds the objects that it had put anywhere."""
        stored: list[Any] = []
        states = list(map(_generator_state, self._generators))
        for array in self._arrays:
            array.flags.writeable = False
        try:
            yield stored
        finally:
            # A view can be unlocked only after the array that it looks into.
            for array in sorted(self._arrays, key=lambda array: array.base is not None):
                array.flags.writeable = True
            for generator, state in zip(self._generators, states, strict=True):
                _generator_state(generator, state)
            for thing, old in self._contents:
                new = _contents(thing)
                if len(new) != len(old) or not all(map(operator.is_, new, old)):
                    known = set(map(id, old))
                    stored += [each for each in new if id(each) not in known] or [None]
                    _refill(thing, old)


def holds_tracer(stored: list[Any]) -> bool:
    inner = (part for each in stored for part in (each, *_contents(each), *_fixed_parts(each)))
    return any(isinstance(part, jax.core.Tracer) for part in inner)


def _can_be_unlocked(array: np.ndarray) -> bool:
    """NumPy refuses to unlock memory that another library owns."""
    owner = array if array.base is None else array.base
    is_own = isinstance(owner, np.ndarray) and owner.flags.owndata
    return array.flags.writeable and is_own and owner.flags.writeable


def _is_container(thing: object) -> bool:
    return issubclass(type(thing), dict | list | set | collections.deque)


def _is_followed(thing: object) -> bool:
    """A library's other objects may be in use by its threads."""
    is_model = str(type(thing).__module__).startswith(("flax", "equinox", "argparse"))
    return is_model or type(thing) is types.SimpleNamespace or is_users(thing)


def _slots(thing: object) -> list[Any]:
    if not _is_followed(thing) or isinstance(thing, type | types.FunctionType):
        return []
    kinds = (kind for kind in type(thing).__mro__ if "__slots__" in vars(kind))
    members = (each for kind in kinds for each in vars(kind).values())
    return [each for each in members if type(each) is types.MemberDescriptorType]


def _contents(thing: Any) -> list[Any]:
    """The parts that can be replaced. A dict's keys and values take turns."""
    if issubclass(type(thing), dict):
        return list(itertools.chain.from_iterable(thing.items()))
    if _is_container(thing):
        return list(thing)
    if isinstance(thing, type):
        return _contents(dict(vars(thing))) if is_users(thing) else []
    found = []
    for slot in [types.CellType.cell_contents] if type(thing) is types.CellType else _slots(thing):
        try:
            found.append(slot.__get__(thing))
        except (AttributeError, ValueError):
            found.append(_EMPTY)
    return found


def _fixed_parts(thing: Any) -> list[Any]:
    if issubclass(type(thing), tuple):
        return list(thing)
    if type(thing) is types.MethodType:
        return [thing.__self__]
    wrapped = inspect.getattr_static(thing, "__wrapped__", None) if callable(thing) else None
    if isinstance(thing, type) or not _is_followed(thing):
        return [wrapped]
    if type(thing) is types.FunctionType:
        return [wrapped, vars(thing), thing.__closure__, thing.__defaults__]
    with contextlib.suppress(AttributeError):
        return [type(thing), object.__getattribute__(thing, "__dict__")]
    return []


def _refill(thing: Any, old: list[Any]) -> None:
    if issubclass(type(thing), dict) or isinstance(thing, type):
        items = dict(zip(old[::2], old[1::2], strict=True))
        now, put, drop = (thing, operator.setitem, operator.delitem)
        if isinstance(thing, type):
            now, put, drop = vars(thing), type.__setattr__, type.__delattr__  # type: ignore[assignment]
        for key in now.keys() - items.keys():
            drop(thing, key)
        for key, value in items.items():
            if now.get(key, _EMPTY) is not value:
                put(thing, key, value)
    elif _is_container(thing):
        thing.clear()
        (thing.update if isinstance(thing, set) else thing.extend)(old)
    else:
        slots = [types.CellType.cell_contents] if type(thing) is types.CellType else _slots(thing)
        for slot, value in zip(slots, old, strict=True):
            if value is not _EMPTY:
                slot.__set__(thing, value)


def _generator_state(generator: Any, state: Any = None) -> Any:
    """Read the state of one of Python's or NumPy's random generators, or set it."""
    if isinstance(generator, np.random.Generator):
        generator.bit_generator.state = state or generator.bit_generator.state
        return generator.bit_generator.state
    if hasattr(generator, "getstate"):
        return generator.setstate(state) if state else generator.getstate()
    return generator.set_state(state) if state else generator.get_state(legacy=False)
