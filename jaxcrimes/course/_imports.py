"""Finds out whether an installed module can be imported, without loading it into this process."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import importlib.util
import subprocess
import sys
from pathlib import Path

from jaxcrimes.course.storage import write_atomically

# Any other way for the child to end, such as an interrupt, says nothing about the module.
_TRY_IT = """
import importlib, sys
try:
    importlib.import_module(sys.argv[1])
except Exception as error:
    print("\\0" + ascii(f"{type(error).__name__}: {error}".splitlines()[0])[1:-1], end="")
"""


@functools.cache
def import_error(module: str) -> str:
    """The error, or "". Trying takes seconds, so the answer is kept until a package changes."""
    from platformdirs import user_cache_path

    name = hashlib.sha256(ascii((sys.executable, module, _stamps(module))).encode()).hexdigest()
    kept = user_cache_path("jaxcrimes", appauthor=False) / "imports" / name[:32]
    with contextlib.suppress(OSError):
        return kept.read_text()
    command = [sys.executable, "-P", "-c", _TRY_IT, module]
    tried = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
    error = tried.stdout.partition(b"\0")[2]
    if tried.returncode == 0:
        with contextlib.suppress(OSError):
            kept.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(kept, error)
    return error.decode()


def _stamps(module: str) -> list[tuple[str, int]]:
    """Of the folders that hold its package and JAX. Installing anything there changes them."""
    specs = map(importlib.util.find_spec, (module.partition(".")[0], "jax"))
    places = (spec.submodule_search_locations or [spec.origin or ""] for spec in specs if spec)
    folders = (Path(place).parent for each in places for place in each)
    return [(str(folder), folder.stat().st_mtime_ns) for folder in folders]
