"""Reads a pack's TOML files, and reports each mistake by file and key."""

from __future__ import annotations

import math
import re
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from jaxcrimes.errors import UserError, did_you_mean
from jaxcrimes.records import FORMAT

_REQUIRED: Any = object()


class Table:
    def __init__(self, path: Path, values: dict[str, Any], prefix: str = "") -> None:
        self._path, self.values, self._prefix = path, values, prefix
        self._known: list[str] = []

    @classmethod
    def read(cls, path: Path) -> Table:
        try:
            return cls(path, tomllib.loads(path.read_text(encoding="utf-8-sig")))
        except OSError as error:
            raise UserError(f"Cannot read {path}: {error.strerror}.", "Restore it.") from None
        except ValueError as error:
            cause = f"{path} is not valid TOML: {error}."
            raise UserError(cause, "Correct it, and save it as UTF-8.") from None

    def take(
        self, key: str, wanted: str, fits: Callable[[Any], Any], default: Any = _REQUIRED
    ) -> Any:
        self._known.append(key)
        if key not in self.values:
            if default is _REQUIRED:
                raise self.mistake(key, "is missing", f"Set it to {wanted}.")
            return default
        if not fits(self.values[key]):
            raise self.mistake(key, f"is {self.values[key]!r}", f"Set it to {wanted}.")
        return self.values[key]

    @property
    def names(self) -> list[str]:
        return list(self.values)

    def text(self, key: str) -> str:
        return str(self.take(key, "some text", is_text))

    def table(self, key: str) -> Table:
        values = self.take(key, "a table", lambda value: isinstance(value, dict), {})
        return Table(self._path, values, f"{self._prefix}{key}.")

    def tables(self, key: str) -> list[Table]:
        fits = is_list_of(lambda value: isinstance(value, dict))
        values = self.take(key, f"tables, each headed [[{key}]]", lambda v: v == [] or fits(v), [])
        return [Table(self._path, each, f"{self._prefix}{key}.") for each in values]

    def check_format(self, default: Any = _REQUIRED) -> None:
        version = self.take("format", str(FORMAT), is_count, default)
        if version > FORMAT:
            raise self.mistake("format", f"is {version}", "Upgrade jaxcrimes to open this pack.")

    def refuse_other_keys(self) -> None:
        for key in self.values:
            if key not in self._known:
                choices = f"The keys are {', '.join(self._known)}."
                raise self.mistake(key, "is unknown", did_you_mean(key, self._known) + choices)

    def mistake(self, key: str, problem: str, next_step: str) -> UserError:
        return UserError(f"{self._path}: `{self._prefix}{key}` {problem}.", next_step)


def is_text(value: Any) -> bool:
    return isinstance(value, str) and bool(value.strip())


def matches(pattern: str) -> Callable[[object], object]:
    return lambda value: isinstance(value, str) and re.fullmatch(pattern, value)


def is_count(value: Any) -> bool:
    return type(value) is int and value > 0


def is_list_of(fits: Callable[[Any], Any]) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, list) and bool(value) and all(map(fits, value))


def is_flag(value: object) -> bool:
    return type(value) is bool


def is_amount(value: Any) -> bool:
    return type(value) in (int, float) and 0 <= value < math.inf
