"""Notices saves by looking at the files.

File-system events do not cross from Windows into WSL or over network drives, and a watch on a file
is lost when an editor saves by renaming. Looking at a few dozen small files is cheap.
"""

from __future__ import annotations

import time
from collections.abc import Iterable
from pathlib import Path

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


class Saves:
    def __init__(self, files: Iterable[Path]) -> None:
        self._seen = {path: _state(path) for path in files}

    def acknowledge(self, path: Path) -> None:
        """The file's present state is about to be checked, and is no longer news."""
        self._seen[path] = _state(path)

    def poll(self, current: Path) -> Path | None:
        """A file that has been saved, once the editor has finished with it.

        Only the `current` one can be saved twice in a second, so the others need not be read.
        """
        for path, seen in self._seen.items():
            if path != current and _stamp(path) == (seen or [()])[0]:
                continue
            if (state := _state(path)) == seen:
                continue
            patience = time.monotonic() + _GAP_SECONDS
            while time.monotonic() < patience:
                time.sleep(_SETTLE_SECONDS)
                state, before = _state(path), state
                if state == before and state is not None and state[1]:
                    break
            if state != seen:
                self._seen[path] = state
                return path
        return None
