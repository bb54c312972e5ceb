"""Where a learner's workers keep what JAX compiles, from one command to the next."""

from __future__ import annotations

import hashlib
import platform
import shutil
from pathlib import Path

from platformdirs import user_cache_path

_MOST_BYTES = 50 * 2**20


def compiled_folder() -> Path | None:
    """None if it cannot be made. It is emptied once it has grown large."""
    # It holds machine code, and a home folder may be shared between machines.
    machine = hashlib.sha256(ascii((platform.node(), platform.machine())).encode()).hexdigest()
    try:
        folder = user_cache_path("jaxcrimes", appauthor=False) / f"compiled-{machine[:12]}"
        if sum(path.stat().st_size for path in folder.glob("*")) > _MOST_BYTES:
            shutil.rmtree(folder)
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except (OSError, RuntimeError):
        return None
    return folder
