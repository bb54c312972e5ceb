"""Learn to stop fighting JAX's tracer. Importing this package does not import JAX."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from IPython.core.interactiveshell import InteractiveShell

    from jaxcrimes.diagnosis import diagnose
    from jaxcrimes.integrations.trace import trace
    from jaxcrimes.records import Finding

__all__ = ["Finding", "diagnose", "load_ipython_extension", "trace", "unload_ipython_extension"]

_DEFINED_IN = {"Finding": "records", "diagnose": "diagnosis", "trace": "integrations.trace"}


def _installed_version() -> str:
    from importlib import metadata  # It is slow to import.

    try:
        return metadata.version("jaxcrimes")
    except metadata.PackageNotFoundError:
        # The package was copied, as it is into a Gradescope image, and not installed.
        return "0+unknown"


def __getattr__(name: str) -> object:
    if name == "__version__":
        return _installed_version()
    if name not in _DEFINED_IN:
        raise AttributeError(f"module 'jaxcrimes' has no attribute {name!r}")
    return getattr(importlib.import_module(f"jaxcrimes.{_DEFINED_IN[name]}"), name)


def load_ipython_extension(shell: InteractiveShell) -> None:
    """IPython calls this on `%load_ext jaxcrimes`. Nothing else needs IPython to be installed."""
    from jaxcrimes.integrations import ipython

    ipython.load_ipython_extension(shell)


def unload_ipython_extension(shell: InteractiveShell) -> None:
    from jaxcrimes.integrations import ipython

    ipython.unload_ipython_extension(shell)
