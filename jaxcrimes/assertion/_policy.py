"""Whether assertions are being collected, and what to do about one that cannot be."""

from __future__ import annotations

import enum
import warnings
from collections.abc import Iterable

import jax

from jaxcrimes.assertion._site import Site


class InterpreterPolicy(enum.Enum):
    """What happens when an assertion sits where it cannot be collected.

    Attributes:
        RAISE: Raise `NotImplementedError`.
        WARN: Issue a `UserWarning` and run without that assertion.
        SKIP: Run without that assertion, silently.
        IGNORE: Another name for `SKIP`.
    """

    RAISE = "raise"
    WARN = "warn"
    SKIP = "skip"
    IGNORE = "skip"


def as_policy(member: object) -> InterpreterPolicy:
    """The policy that a member of any enum names."""
    if isinstance(member, enum.Enum) and member.name in InterpreterPolicy.__members__:
        return InterpreterPolicy[member.name]
    raise TypeError(
        "policy must be a member of InterpreterPolicy, or of another enum, named RAISE, WARN, "
        f"SKIP or IGNORE. It is {member!r}."
    )


# The innermost wrapper's policy, or None outside one. It is part of JAX's cache keys, so a
# function traced outside a wrapper is traced again inside.
active_policy = jax.make_user_context(None)
# Its `context_sharding`.
active_layout = jax.make_user_context(None)


def collecting() -> bool:
    return active_policy.value is not None


def report_lost(sites: Iterable[Site], where: str, advice: str) -> None:
    """Apply the active policy to assertions that will not be checked."""
    for site in dict.fromkeys(sites):
        problem = f"The assertion at {site.location} cannot be checked {where}. {advice}"
        if active_policy.value is InterpreterPolicy.RAISE:
            raise NotImplementedError(
                f"{problem} To run without it, pass policy=InterpreterPolicy.WARN or SKIP."
            )
        if active_policy.value is InterpreterPolicy.WARN:
            warnings.warn_explicit(problem, UserWarning, site.location.file, site.location.line)
