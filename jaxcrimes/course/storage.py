"""File operations that lose nothing when they are interrupted or run side by side."""

from __future__ import annotations

import contextlib
import itertools
import os
import time
import uuid
from collections.abc import Iterator
from pathlib import Path

_LOCK_PATIENCE_SECONDS = 3.0


def write_atomically(path: Path, data: bytes) -> None:
    """A reader sees the old contents or the new, never a part."""
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def unused_name(folder: Path, stem: str, suffix: str) -> Path:
    """`stem.1.suffix`, or the first later number that is free."""
    candidates = (folder / f"{stem}.{number}{suffix}" for number in itertools.count(1))
    return next(path for path in candidates if not os.path.lexists(path))


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Take turns with other commands. Making a folder is atomic on every platform."""
    lock = folder / "lock"
    give_up = time.monotonic() + _LOCK_PATIENCE_SECONDS
    # A lock is held for milliseconds, so one that outlasts our patience has lost its owner.
    while time.monotonic() < give_up:
        try:
            lock.mkdir()
            break
        except FileExistsError:
            time.sleep(0.005)
    try:
        yield
    finally:
        with contextlib.suppress(OSError):
            lock.rmdir()
