"""Notices saves by looking at the files.

File-system events do not cross from Windows into WSL or over network drives, and a watch on a file
is lost when an editor saves by renaming. Looking at a few dozen small files is cheap.
"""

from __future__ import annotations

import time
from collections.abc import Mapping
from pathlib import Path
from typing import Generic, TypeVar

Key = TypeVar("Key")
_SETTLE_SECONDS = 0.01
# Editors empty or remove a file for a moment while they save it.
_GAP_SECONDS = 0.4


def _stamp(path: Path) -> tuple[int, ...]:
    try:
        status = path.stat()
    except OSError:
        return ()
    return status.st_mtime_ns, status.st_size


def _state(path: Path) -> tuple[tuple[int, ...], bytes] | None:
    """With the contents, since some file systems keep times to the second only."""
    try:
        stamp = _stamp(path)
        if not path.is_file():
            return None
        with path.open("rb") as file:
            return stamp, file.read(65536)
    except OSError:
        return None


class Saves(Generic[Key]):
    def __init__(self, files: Mapping[Key, Path]) -> None:
        self._files = files
        self._seen = {key: _state(path) for key, path in files.items()}

    def acknowledge(self, key: Key) -> None:
        """The file's present state is about to be checked, and is no longer news."""
        state = _state(self._files[key])
        self._seen |= {other: state for other in self._files if self._is_same(other, key)}

    def _is_same(self, one: Key, other: Key) -> bool:
        return self._files[one] == self._files[other]

    def poll(self, current: Key) -> Key | None:
        """A file that has been saved, once the editor has finished with it.

        Only the `current` one can be saved twice in a second, so the others need not be read.
        """
        for key, path in self._files.items():
            if key != current and (
                self._is_same(key, current) or _stamp(path) == (self._seen[key] or [()])[0]
            ):
                continue
            if (state := _state(path)) == self._seen[key]:
                continue
            patience = time.monotonic() + _GAP_SECONDS
            while time.monotonic() < patience:
                time.sleep(_SETTLE_SECONDS)
                state, before = _state(path), state
                if state == before and state is not None and state[1]:
                    break
            if state != self._seen[key]:
                self._seen[key] = state
                return key
        return None
