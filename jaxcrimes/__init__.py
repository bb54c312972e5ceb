"""Learn to stop fighting JAX's tracer. Importing this package does not import JAX."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from jaxcrimes.diagnosis import diagnose
    from jaxcrimes.integrations.ipython import load_ipython_extension, unload_ipython_extension
    from jaxcrimes.records import Finding

__all__ = ["Finding", "diagnose", "load_ipython_extension", "unload_ipython_extension"]

_HOMES = {
    "Finding": "records",
    "diagnose": "diagnosis",
    "load_ipython_extension": "integrations.ipython",
    "unload_ipython_extension": "integrations.ipython",
}


def __getattr__(name: str) -> Any:
    import importlib

    if name not in _HOMES:
        raise AttributeError(f"module 'jaxcrimes' has no attribute {name!r}")
    return getattr(importlib.import_module(f"jaxcrimes.{_HOMES[name]}"), name)
