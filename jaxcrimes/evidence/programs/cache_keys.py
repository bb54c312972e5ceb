"""Why a jitted function compiled again, by the user's name for what changed between its calls.

JAX is handed flat lists by Equinox and NNX, so the arguments are read where the user passed them.
"""

from __future__ import annotations

import dataclasses
import enum
import inspect
import sys
import types
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import jax
import numpy as np

from jaxcrimes._jax_compat.observing import JIT_ARGUMENTS, undecorated
from jaxcrimes.evidence.code.arguments import path_text, plain_path
from jaxcrimes.evidence.code.containers import Path
from jaxcrimes.evidence.code.functions import Signature, innermost_function, is_users_object
from jaxcrimes.source import defined_as, is_user_file, package_of, peek_locals

_WRAPPING_LIBRARIES = ("equinox", "flax")
_NUMBERS = (bool, int, float, complex)
_MOST_PARTS, _MOST_DEPTH, _MOST_VALUES = 20_000, 24, 50


class Aspect(enum.Enum):
    """What JAX compares of one part of an argument."""

    SHAPE = "shape"
    TYPE = "type"
    STRUCTURE = "structure"
    VALUE = "value"
    IDENTITY = "identity"
    PLACE = "sharding"


class Holder(enum.Enum):
    """What makes a value static."""

    JIT = enum.auto()  # `static_argnums` or `static_argnames`
    FILTER = enum.auto()  # Equinox's `filter_jit`, for all that is no array
    FIELD = enum.auto()  # the class of a pytree
    NNX_FIELD = enum.auto()


@dataclass(frozen=True)
class Part:
    """One thing that a program is compiled for. `name` is code, such as `model.layers[0].rate`."""

    name: str
    aspect: Aspect
    holder: Holder | None = None
    path: Path = field(default=(), compare=False)


@dataclass
class Change:
    """A part that differed from one compilation to the next, and the first `values` that it had."""

    part: Part
    values: list[Any]
    times: int = 0

    @property
    def sentence(self) -> str:
        """Such as "`x` changes shape, from (3,) to (4,)". It has no capital and no full stop."""
        name, (first, second) = f"`{self.part.name}`", self.values[:2]
        if self.part.aspect is Aspect.IDENTITY:
            kind = "function" if _is_function(second) else f"`{type(second).__name__}` object"
            return f"{name} is a new {kind} each time, which JAX compares by identity"
        if self.part.aspect is Aspect.VALUE:
            if not isinstance(second, (*_NUMBERS, str)):
                return f"something static in {name} has a new value"
            held = {Holder.JIT: "is marked static", Holder.FILTER: "`filter_jit` holds static"}
            how = held.get(self.part.holder, "its class keeps static")  # type: ignore[arg-type]
            kind = f"a Python {type(second).__name__} that {how}"
            return f"{name}, {kind}, changes from {_shown(first)} to {_shown(second)}"
        return f"{name} changes {self.part.aspect.value}, from {first} to {second}"


@dataclass(frozen=True)
class WrittenCall:
    """A call of a jitted function as the user made it. `library` is that of the `jit`."""

    function: Callable[..., Any]
    args: Sequence[Any]
    kwargs: Mapping[str, Any]
    library: str = "jax"

    @classmethod
    def announced(
        cls, function: Any, args: Sequence[Any], kwargs: Mapping[str, Any]
    ) -> WrittenCall:
        """Takes what JAX got, while it is announcing that cold call."""
        frame: types.FrameType | None = sys._getframe(1)
        while frame is not None and not is_user_file(frame.f_code.co_filename):
            if package_of(frame) in _WRAPPING_LIBRARIES and frame.f_code.co_name == "__call__":
                names = peek_locals(frame)
                if _has_jitted(wrapper := names.get("self"), function):
                    given = names.get("args", args), names.get("kwargs", kwargs)
                    return cls(undecorated(wrapper), *given, package_of(frame))
            frame = frame.f_back
        return cls(function, args, kwargs)

    @property
    def name(self) -> str:
        return defined_as(innermost_function(self.function)[0])[1]

    @property
    def definition(self) -> object:
        """The same for all the functions that one `def` or `lambda` makes."""
        inner = innermost_function(self.function)[0]
        return getattr(inner, "__code__", type(inner))

    def parts(self) -> dict[Part, Any]:
        """All that JAX compiled for. Call it while the call is being announced."""
        inner, bound = innermost_function(self.function)
        signature, reader = Signature(function=inner, bound=bound), _Reader(self.library)
        # Equinox's own options are about its flat lists.
        read_statics = JIT_ARGUMENTS.get() if self.library != "equinox" else None
        positions, names = read_statics() if read_statics else ((), ())
        for at, value in enumerate(self.args):
            is_static = at in positions or at - len(self.args) in positions
            name = signature.parameter_at(at) or f"args[{at}]"
            reader.read(name, (name,), value, Holder.JIT if is_static else None)
        for name, value in self.kwargs.items():
            reader.read(name, (name,), value, Holder.JIT if name in names else None)
        if self.library == "equinox" and not isinstance(self.function, types.FunctionType):
            owner = getattr(self.function, "__self__", self.function)
            reader.read("self" if bound else self.name, (), owner, None)
        return reader.parts


class CompilationHistory:
    """Compares each compilation of a function with the one before. It keeps no array."""

    def __init__(self) -> None:
        self._changes: dict[Part, Change] = {}
        self._latest: dict[Part, Any] = {}

    def add(self, call: WrittenCall) -> None:
        """Call it while JAX is announcing a cold call that compiled."""
        earlier, self._latest = self._latest, call.parts()
        for part, value in self._latest.items():
            if part in earlier and not _is_same(part, earlier[part], value):
                change = self._changes.setdefault(part, Change(part, [earlier[part]]))
                change.times += 1
                is_known = any(_is_same(part, each, value) for each in change.values)
                if not is_known and len(change.values) < _MOST_VALUES:
                    change.values.append(value)

    @property
    def changes(self) -> list[Change]:
        """First the one with the most values: a flag that goes to and fro costs only two."""
        return sorted(self._changes.values(), key=lambda each: -len(each.values))


class _Reader:
    def __init__(self, library: str) -> None:
        self.parts: dict[Part, Any] = {}
        self._library, self._open = library, set[int]()

    def read(self, name: str, path: Path, value: Any, holder: Holder | None) -> None:
        """`holder` is None for what is traced."""
        is_too_much = len(self.parts) > _MOST_PARTS or len(self._open) > _MOST_DEPTH
        if is_too_much or id(value) in self._open:
            return
        self._open.add(id(value))
        if holder:
            self._read_static(name, path, value, holder)
        elif jax.tree_util.is_tree_node(type(value)):
            self._read_node(name, path, value)
        else:
            self._read_leaf(name, path, value)
        self._open.remove(id(value))

    def _read_leaf(self, name: str, path: Path, value: Any) -> None:
        if isinstance(value, jax.Array | np.ndarray | np.generic):
            weak = "weak " * getattr(value, "weak_type", False)
            self.parts[Part(name, Aspect.SHAPE, None, path)] = tuple(value.shape)
            self.parts[Part(name, Aspect.TYPE, None, path)] = f"{weak}{value.dtype}"
            if isinstance(value, jax.Array) and not isinstance(value, jax.core.Tracer):
                self.parts[Part(name, Aspect.PLACE, None, path)] = value.sharding
        elif self._library == "equinox":
            self._read_static(name, path, value, Holder.FILTER)
        elif isinstance(value, _NUMBERS):
            self.parts[Part(name, Aspect.TYPE, None, path)] = f"a Python {type(value).__name__}"

    def _read_node(self, name: str, path: Path, node: Any) -> None:
        keyed, static = jax.tree_util.flatten_one_level_with_keys(node)
        children = list(keyed)
        if isinstance(node, list | tuple | Mapping) or node is None:
            self.parts[Part(name, Aspect.STRUCTURE, None, path)] = _outline(node)
        else:
            is_nnx = any(each.__module__.startswith("flax.nnx") for each in type(node).__mro__)
            holder = Holder.NNX_FIELD if is_nnx else Holder.FIELD
            # The class hands JAX its static data without names, so find it among the attributes.
            held = {id(each) for each in _items_in(static)}
            fields = {k: v for k, v in _fields(node).items() if id(v) in held}
            for key, value in fields.items():
                self.read(f"{name}.{key}", (*path, key), value, holder)
            if not fields:
                self._read_static(name + ".<static>" * (static is not node), path, static, holder)
        attributes = {id(value): key for key, value in _fields(node).items()}
        for key, child in children:
            if isinstance(key, jax.tree_util.FlattenedIndexKey) and id(child) in attributes:
                key = jax.tree_util.GetAttrKey(attributes[id(child)])
            self.read(name + path_text((key,)), (*path, *plain_path((key,))), child, None)

    def _read_static(self, name: str, path: Path, value: Any, holder: Holder) -> None:
        if isinstance(value, types.MethodType):
            value = value.__self__
        fields = _fields(value)
        # An Optax optimiser is a tuple of functions, which are all new together.
        has_identity = type(value).__eq__ is object.__eq__ or (
            fields and isinstance(value, tuple) and all(map(callable, value))
        )
        if value is None or isinstance(value, type | enum.Enum):
            self.parts[Part(name, Aspect.VALUE, holder, path)] = value
        elif has_identity:
            self.parts[Part(name, Aspect.IDENTITY, holder, path)] = value
        elif fields:
            for key, item in fields.items():
                self.read(f"{name}.{key}", (*path, key), item, holder)
        elif isinstance(value, tuple | list):
            self.parts[Part(name, Aspect.STRUCTURE, holder, path)] = _outline(value)
            for at, item in enumerate(value):
                is_named = type(item) is tuple and len(item) == 2 and type(item[0]) is str
                label, item = item if is_named else (at, item)
                self.read(f"{name}[{_shown(label)}]", (*path, label), item, holder)
        elif not isinstance(value, jax.Array | np.ndarray):
            self.parts[Part(name, Aspect.VALUE, holder, path)] = value


def _fields(value: Any) -> dict[str, Any]:
    """The attributes that count when two such objects are compared."""
    if isinstance(value, tuple):
        return dict(zip(getattr(value, "_fields", ()), value, strict=False))
    stored = getattr(value, "__dict__", None)
    if dataclasses.is_dataclass(value):
        names = (each.name for each in dataclasses.fields(value) if each.compare)
        slots = {name: inspect.getattr_static(value, name, None) for name in names}
        return slots if stored is not None else {name: getattr(value, name) for name in slots}
    return dict(stored) if isinstance(stored, dict) else {}


def _items_in(static: Any, depth: int = 4) -> list[Any]:
    """It and all that it holds."""
    if isinstance(static, tuple | list):
        items = list(static)
    else:
        items = list(static.values()) if isinstance(static, dict) else []
    return [static, *(each for item in items if depth for each in _items_in(item, depth - 1))]


def _outline(container: Any) -> str:
    if isinstance(container, Mapping):
        keys = sorted(map(repr, container))
        shown = ", ".join(keys if len(keys) <= 4 else [*keys[:2], "...", keys[-1]])
        return f"{len(keys)} key{'s' * (len(keys) != 1)} ({shown})".replace("'", '"')
    return "None" if container is None else f"a {type(container).__name__} of {len(container)}"


def _shown(value: object) -> str:
    return f"{value:.6g}" if isinstance(value, float) else f"{value!r:.30}".replace("'", '"')


def _is_same(part: Part, one: Any, other: Any) -> bool:
    if one is other or part.aspect is Aspect.IDENTITY:
        return one is other
    try:
        return type(one) is type(other) and bool(one == other)
    except Exception:  # It is the user's `__eq__`, or holds arrays.
        return False


def _is_function(value: object) -> bool:
    return callable(value) and not is_users_object(value)


def _has_jitted(wrapper: object, function: object) -> bool:
    held = getattr(wrapper, "__dict__", {}).values()
    return any(isinstance(e, jax.stages.Wrapped) and undecorated(e) is function for e in held)
