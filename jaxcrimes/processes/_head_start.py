"""Lets a fork server load its modules while this process is still loading its own."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from jaxcrimes.processes._launcher import Launcher

_waiting: dict[str, Launcher] = {}


@contextlib.contextmanager
def head_start(preload: str) -> Iterator[None]:
    """Start a launcher for `launcher_for` to hand out. It ends with the block, used or not."""
    with contextlib.ExitStack() as stack:
        # Whoever needs a launcher meets the same error, and can say more about it.
        with contextlib.suppress(OSError):
            _waiting[preload] = stack.enter_context(Launcher(preload))
        stack.callback(_waiting.pop, preload, None)
        yield


def launcher_for(preload: str) -> Launcher:
    return _waiting.pop(preload, None) or Launcher(preload)
