"""The one table of error messages, for what no type or value can tell. It does not import JAX.

Nothing outside this package sees a match or a group: a message that holds facts gives a record.

JAX rewords its errors between releases, so each pattern comes with small programs that provoke
it. tests/test_messages.py runs them on the installed JAX, with these names in scope: `jax`,
`jnp`, `lax`, `np`, `linen`, `nnx`, `eqx`, `optax`, `chex`, `key`, and the arrays of ones `v` (3,)
and `m` (2, 3).
"""

from __future__ import annotations

import importlib
import itertools
import pkgutil
import re
import types
import typing
from collections.abc import Callable, Sequence
from typing import Generic, NamedTuple, TypeVar

Record = TypeVar("Record")
Shape = tuple[int, ...]
_GROUP_NAME = re.compile(r"\(\?P<(\w+)>")


class TreePath(NamedTuple):
    """A place in a pytree: as code, such as `["a"][0].b`, and as its keys."""

    text: str = ""
    keys: tuple[int | str, ...] = ()


def _tree_path(text: str) -> TreePath:
    parts = re.findall(r"\[(\d+)\]|\['([^']*)'\]|\.(\w+)", text)
    keys = tuple(int(index) if index else key or attribute for index, key, attribute in parts)
    return TreePath(text.replace("'", '"'), keys)


_CONVERSIONS: dict[object, Callable[[str], object]] = {
    int: int,
    bool: lambda text: True,
    Shape: lambda text: tuple(map(int, re.findall(r"-?\d+", text))),
    TreePath: _tree_path,
}


class Message:
    """A regular expression, and programs that each raise an error whose text it is found in."""

    def __init__(self, pattern: str, program: str, *more_programs: str) -> None:
        self.pattern = _GROUP_NAME.sub("(", pattern)  # JavaScript reads this one too.
        self.programs = (program, *more_programs)

    def is_in(self, text: str) -> bool:
        return re.search(self.pattern, text) is not None


class ParsedMessage(Message, Generic[Record]):
    """A message that holds facts, which `read` gives as a record.

    Args:
        record: A `NamedTuple`. Each field is filled from the first group of its name that took
            part, and converted to its type: `str`, `int`, `Shape`, `TreePath`, or `bool`, which is
            True if the group took part. Otherwise it keeps its default.
        pattern: Several of its groups may have the same name.
        details: More patterns with groups. Each may be anywhere in the text, or nowhere.
    """

    def __init__(
        self, record: type[Record], pattern: str, *programs: str, details: Sequence[str] = ()
    ) -> None:
        super().__init__(pattern, *programs)
        self.record = record
        self.fields = set(_GROUP_NAME.findall("".join([pattern, *details])))
        self._named, *self._details = map(_with_unique_names, (pattern, *details))

    def read(self, text: str) -> Record | None:
        return next(iter(self.read_all(text)), None)

    def read_all(self, text: str) -> list[Record]:
        """A record for each time that the text says it."""
        return [self._record_of(match, text) for match in re.finditer(self._named, text)]

    def _record_of(self, match: re.Match[str], text: str) -> Record:
        hints, fields = typing.get_type_hints(self.record), {}
        for found in filter(None, [match, *(re.search(each, text) for each in self._details)]):
            for group, value in found.groupdict().items():
                name = group.rpartition("_")[0]
                if value is not None and name not in fields:
                    fields[name] = _converted(value, hints[name])
        return self.record(**fields)


def _with_unique_names(pattern: str) -> str:
    numbers = itertools.count()
    return _GROUP_NAME.sub(lambda group: f"(?P<{group[1]}_{next(numbers)}>", pattern)


def _converted(text: str, hint: object) -> object:
    is_optional = typing.get_origin(hint) in (types.UnionType, typing.Union)
    return _CONVERSIONS.get(typing.get_args(hint)[0] if is_optional else hint, str)(text)


def text_of_error(error: BaseException) -> str:
    """An error's message, also where JAX passed it in pieces or the class fails to print."""
    if len(error.args) > 1 and all(isinstance(part, str) for part in error.args):
        return "".join(error.args)
    try:
        return str(error)
    except Exception:
        return ""


def all_messages() -> dict[str, Message]:
    """Every message by its module and name, such as `tracing.LEAK`. A tuple's are numbered."""
    found: dict[str, Message] = {}
    for module in pkgutil.iter_modules(__path__):
        for name, value in vars(importlib.import_module(f"{__name__}.{module.name}")).items():
            path = f"{module.name}.{name}"
            if isinstance(value, Message):
                found[path] = value
            elif name.isupper() and isinstance(value, tuple):
                found |= {f"{path}[{i}]": m for i, m in enumerate(value) if isinstance(m, Message)}
    return found
