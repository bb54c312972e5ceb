"""What a rule is, and the registry that finds every rule in `rules/`."""

from __future__ import annotations

import functools
import importlib
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from jaxcrimes.source import Origin, Span

Event = TypeVar("Event")


@dataclass(frozen=True)
class Mistake:
    """A rule's account of one line. The fields are those of a `Finding`.

    `may_be_meant` is for what some people do on purpose: they are told how to say so.
    """

    span: Span
    message: str
    fix: str
    origins: tuple[Origin, ...] = ()
    known: tuple[str, ...] = ()
    comparison: tuple[str, ...] = ()
    may_be_meant: bool = False
    is_certain: bool = True


@dataclass(frozen=True)
class Rule(Generic[Event]):
    id: str
    crime: str
    listens_to: type[Event]
    judge: Callable[[Event], Mistake | None]
    rank: int


def rule(
    id: str, on: type[Event], rank: int = 1
) -> Callable[[Callable[[Event], Mistake | None]], Rule[Event]]:
    """Make a function a rule of the crime that its module, or package, is named after.

    Args:
        id: Its permanent name, which reports show and `ignore[...]` comments use.
        on: The class of the events that it judges.
        rank: An event gets one finding, from the lowest rank that has one. Leave it alone unless
            the rule takes what more exact rules leave over.
    """

    def declare(judge: Callable[[Event], Mistake | None]) -> Rule[Event]:
        return Rule(id, _crime_of(judge.__module__), on, judge, rank)

    return declare


def _crime_of(module: str) -> str:
    return module.rpartition("rules.")[2].partition(".")[0].replace("_", "-")


@functools.cache
def load_rules() -> tuple[list[Rule], dict[str, Exception]]:
    """The rules by rank, then in the order of their file; and why any file could not be loaded."""
    package = importlib.import_module("jaxcrimes.diagnosis.rules")
    rules, faults = [], {}
    for found in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        try:
            module = importlib.import_module(found.name)
            rules += [item for item in vars(module).values() if isinstance(item, Rule)]
        except Exception as fault:  # A name that a new JAX lacks must cost one crime, not all.
            faults[_crime_of(found.name)] = fault
    return sorted(rules, key=lambda each: each.rank), faults
