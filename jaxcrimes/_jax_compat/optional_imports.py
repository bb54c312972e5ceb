"""What JAX looks for when it is imported, and grading never needs. This does not import JAX."""

from __future__ import annotations

import contextlib
import importlib.metadata
import sys
from collections.abc import Iterator

# They serve caches in the cloud, and caches of a limited size. Both are slow to import, and at a
# fork filelock adds an audit hook, which slows whatever runs after it.
_PACKAGES = {"etils", "filelock"}


@contextlib.contextmanager
def hidden_from_jax() -> Iterator[None]:
    """Import JAX inside this. Other code finds everything afterwards."""
    hidden, distributions = _PACKAGES - sys.modules.keys(), importlib.metadata.distributions
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    # JAX reads the metadata of every installed package, in search of a plugin for AMD's GPUs.
    importlib.metadata.distributions = lambda **_: iter(())  # type: ignore[assignment]
    try:
        yield
    finally:
        importlib.metadata.distributions = distributions
        for name in hidden:
            del sys.modules[name]
