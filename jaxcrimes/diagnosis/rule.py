"""What a rule is, and the registry that finds every rule in `rules/`."""

from __future__ import annotations

import enum
import functools
import importlib
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from jaxcrimes._jax_compat.messages import Message, ParsedMessage, Record
from jaxcrimes.evidence.errors.failure import Failure
from jaxcrimes.records import FixKind
from jaxcrimes.source import Origin, Span

Event = TypeVar("Event")


class Evidence(enum.IntEnum):
    """What a rule goes by. Of the rules that fit an event, the most specific one reports it."""

    CAUSE = 3  # It found an earlier fault, of which the error is only a consequence.
    VALUES = 2  # The values, or what they were wanted for, say more than the error does.
    ERROR = 1  # The error's class or message names this very fault.
    FAMILY = 0  # Only the sort of error is known, as in "some shapes do not fit".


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
    fix_kind: FixKind = "other"


@dataclass(frozen=True)
class Rule(Generic[Event]):
    """`id` is permanent: reports show it, and `ignore[...]` comments use it.

    `load_rules` sets `crime`, from the name of the rule's module or package.
    """

    id: str
    listens_to: type[Event]
    judge: Callable[[Event], Mistake | None]
    evidence: Evidence = Evidence.ERROR
    crime: str = ""


def rule(
    id: str, on: type[Event], evidence: Evidence = Evidence.ERROR
) -> Callable[[Callable[[Event], Mistake | None]], Rule[Event]]:
    """Make a function a rule that judges every event of the class `on`."""
    return lambda judge: Rule(id, on, judge, evidence)


def message_rule(
    id: str, *messages: Message, evidence: Evidence = Evidence.ERROR
) -> Callable[[Callable[[Failure], Mistake | None]], Rule[Failure]]:
    """Make a function a rule for the errors that have one of these messages."""

    def declare(judge: Callable[[Failure], Mistake | None]) -> Rule[Failure]:
        return Rule(id, Failure, lambda f: judge(f) if f.says(*messages) else None, evidence)

    return declare


def record_rule(
    id: str, *messages: ParsedMessage[Record], evidence: Evidence = Evidence.ERROR
) -> Callable[[Callable[[Failure, Record], Mistake | None]], Rule[Failure]]:
    """As `message_rule`, and the function also gets the message's record."""

    def declare(judge: Callable[[Failure, Record], Mistake | None]) -> Rule[Failure]:
        def read_and_judge(failure: Failure) -> Mistake | None:
            said = failure.read(*messages)
            return None if said is None else judge(failure, said)

        return Rule(id, Failure, read_and_judge, evidence)

    return declare


@functools.cache
def load_rules() -> tuple[list[Rule], dict[str, Exception]]:
    """Every rule, by id; and for each crime whose file could not be loaded, the reason."""
    package = importlib.import_module("jaxcrimes.diagnosis.rules")
    rules, faults = [], {}
    for found in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        crime = found.name.split(".")[3].replace("_", "-")
        try:
            members = vars(importlib.import_module(found.name)).values()
            rules += [replace(each, crime=crime) for each in members if isinstance(each, Rule)]
        except Exception as fault:  # A name that a new JAX lacks must cost one crime, not all.
            faults[crime] = fault
    return sorted(rules, key=lambda each: each.id), faults
