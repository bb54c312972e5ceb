"""Builds the site and serves it. `jaxcrimes.site.extension` is the Sphinx extension."""

from jaxcrimes.site._build import build_site
from jaxcrimes.site._cache import cached_site
from jaxcrimes.site._server import local_server

__all__ = ["build_site", "cached_site", "local_server"]
