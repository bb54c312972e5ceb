"""Builds the site and serves it. `jaxcrimes.site.extension` is the Sphinx extension."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jaxcrimes.site._build import build_site
    from jaxcrimes.site._cache import cached_site
    from jaxcrimes.site._server import local_server

__all__ = ["build_site", "cached_site", "local_server"]

_DEFINED_IN = {"build_site": "_build", "cached_site": "_cache", "local_server": "_server"}


def __getattr__(name: str) -> object:
    # Each example's process imports this package, and must not wait for Sphinx to load.
    if name not in _DEFINED_IN:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_DEFINED_IN[name]}"), name)
