"""What is known about one `runtime_assert` call before any value is."""

from __future__ import annotations

import enum
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeAlias, TypeVar

State = TypeVar("State")
FixArgs = TypeVar("FixArgs")

Fix: TypeAlias = Callable[[State, FixArgs], State]


class NoArgs(enum.Enum):
    NO_ARGS = "NO_ARGS"

    def __repr__(self) -> str:
        return "NO_ARGS"


NO_ARGS = NoArgs.NO_ARGS


@dataclass(frozen=True)
class Largest(Generic[FixArgs]):
    """Marks a part of `fix_args` or `fmt_args` to be recorded at its maximum.

    A marked value is the elementwise maximum over every iteration that ran, and `fix` and the
    message take it over all lanes as well. The values beside it are those of the first failure.
    So ``fix_args=Largest((rows, columns))`` gives both sizes that the whole loop needs.

    Attributes:
        value: An array of real numbers, or a pytree of them. The fix receives it unwrapped.
    """

    value: FixArgs


@dataclass(frozen=True)
class First(Generic[FixArgs]):
    """Marks `fix_args` to be those of the first failure of a loop or batch, not of the worst.

    Use it where later failures follow from the first, as with the step at which a NaN came in.

    Attributes:
        value: A pytree of arrays and numbers. The fix receives it unwrapped.
    """

    value: FixArgs


class Location(NamedTuple):
    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


@dataclass(frozen=True, eq=False, repr=False)
class Site:
    """Hashed by identity, because `static_info` need not be hashable."""

    message: str
    exception_type: type[Exception]
    static_info: dict[str, Any]
    fix_fn: Fix[Any, Any] | None
    location: Location
    # The same for every trace of one statement, whoever called the function around it.
    statement: Hashable
    # The tree of `(fmt_args,)`, or of `(fmt_args, fix_args)`.
    tree: Any
    # For each leaf, its implementation if it is a PRNG key. Keys are recorded as their bits.
    key_kinds: tuple[Any, ...]
    # Python numbers that no array could hold, by leaf index, for the message and the fix.
    numbers: tuple[tuple[int, float], ...]
    # The indices of the leaves marked as `Largest`.
    largest: frozenset[int]
    # The indices of the leaves that come from the worst failure: `fix_args`, if it has no mark.
    worst: tuple[int, ...]

    def __repr__(self) -> str:
        return f"{self.message!r} at {self.location}"
