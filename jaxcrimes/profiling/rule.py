"""What a rule of the profile is, and the registry that finds every rule in `rules/`."""

from __future__ import annotations

import importlib
import pkgutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from jaxcrimes.profiling._measurement import Measurement
from jaxcrimes.source import Origin, Span


@dataclass(frozen=True)
class Suspect:
    """A line that could be written better. It is a finding only if what it wastes is enough."""

    span: Span
    message: str
    fix: str
    seconds: float = 0.0
    bytes: int = 0
    origins: tuple[Origin, ...] = ()
    is_certain: bool = True


Judge = Callable[[Measurement], Iterable[Suspect]]


@dataclass(frozen=True)
class Rule:
    id: str
    crime: str
    judge: Judge


def rule(id: str) -> Callable[[Judge], Rule]:
    """Make a function a rule, for the crime that its file is named after."""
    return lambda judge: Rule(id, judge.__module__.rpartition(".")[2].replace("_", "-"), judge)


def load_rules() -> list[Rule]:
    package = importlib.import_module("jaxcrimes.profiling.rules")
    names = (f"{package.__name__}.{each.name}" for each in pkgutil.iter_modules(package.__path__))
    members = (each for name in names for each in vars(importlib.import_module(name)).values())
    return [each for each in members if isinstance(each, Rule)]


def origin(span: Span, note: str) -> Origin:
    return Origin(span.file, span.line, note)
