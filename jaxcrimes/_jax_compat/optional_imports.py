"""Packages that JAX imports if it finds them. This module does not import JAX."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Iterator

# They serve caches in the cloud, and caches of a limited size. Both are slow to import, and
# at a fork filelock adds an audit hook, which slows whatever runs after it.
_PACKAGES = {"etils", "filelock"}


@contextlib.contextmanager
def hidden_from_jax() -> Iterator[None]:
    """Import JAX inside this. Other code can import them afterwards."""
    hidden = _PACKAGES - sys.modules.keys()
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        yield
    finally:
        for name in hidden:
            del sys.modules[name]
