"""Tells the calls of a loop from a call that is new."""

from __future__ import annotations

import weakref
from dataclasses import dataclass, field
from types import FrameType

from jaxcrimes._jax_compat.jaxprs import AnyJaxpr
from jaxcrimes._jax_compat.observing import in_backward_pass
from jaxcrimes.evidence.code.stacks import Stack, live_instructions, live_stack
from jaxcrimes.source import is_user_file

_MOST_SITES = 5000
NEW_CALLS = 8


@dataclass(eq=False, slots=True, weakref_slot=True)
class CallSite:
    """One function, as it is called through the same lines of the user's.

    Attributes:
        calls: How many calls have been made here.
        last_new: The number of the last of its first few calls with `program`, its latest jaxpr.
        size: About how many bytes it takes to keep the arrays of one more of them.
        is_watched: Whether its calls run a known program on real values.
        spans_processes: Whether its arrays do.
    """

    stack: Stack = field(default_factory=live_stack)
    is_backward: bool = field(default_factory=in_backward_pass)
    calls: int = 0
    last_new: int = NEW_CALLS
    program: weakref.ref[AnyJaxpr] | None = None
    size: int = 0
    is_watched: bool = False
    spans_processes: bool = False


class _UserFiles(dict[str, bool]):
    def __missing__(self, file: str) -> bool:
        return self.setdefault(file, is_user_file(file))


class CallSites:
    """It is asked on every call, so it is written for speed."""

    def __init__(self) -> None:
        self._is_users = _UserFiles()
        # Hashing a code object is slow. Each is kept, so that its id is not handed out again.
        self._sites: dict[tuple[int, ...], tuple[CallSite, object]] = {}

    def at(self, frame: FrameType | None, function: int) -> CallSite:
        """`function` tells apart the calls that one line makes."""
        key: tuple[int, ...] = (function,)
        is_users = self._is_users
        while frame is not None:
            code = frame.f_code
            if is_users[code.co_filename]:
                key += id(code), frame.f_lasti
                if code.co_name == "<module>":
                    break
            frame = frame.f_back
        if (known := self._sites.get(key)) is None:
            if len(self._sites) >= _MOST_SITES:
                self._sites.clear()
            known = self._sites[key] = CallSite(), live_instructions()
        return known[0]
