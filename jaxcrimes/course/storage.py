"""File operations that lose nothing when they are interrupted or run side by side."""

from __future__ import annotations

import itertools
import os
import uuid
from contextlib import AbstractContextManager
from pathlib import Path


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


def locked(folder: Path) -> AbstractContextManager[object]:
    """Take turns with other commands. The system frees the lock if its holder dies."""
    from filelock import FileLock  # It imports asyncio, which most commands can do without.

    return FileLock(folder / ".lock")
