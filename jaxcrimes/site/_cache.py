"""Keeps built sites in the user's cache folder, so that only the first visit has to wait."""

from __future__ import annotations

import contextlib
import hashlib
import importlib.metadata
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from platformdirs import user_cache_path

# Other packs and environments have sites of their own, and one of them may be open.
_SITES_KEPT = 4


@contextlib.contextmanager
def cached_site(fingerprint: str, build: Callable[[Path], bool]) -> Iterator[Path]:
    """A folder with the site. `build` writes one, and says whether it is worth keeping."""
    packages = sorted(f"{each.name} {each.version}" for each in importlib.metadata.distributions())
    inputs = ascii((fingerprint, packages))
    sites = user_cache_path("jaxcrimes", appauthor=False) / "sites"
    kept = sites / hashlib.sha256(inputs.encode()).hexdigest()[:32]
    if os.path.isfile(kept / "index.html"):  # noqa: PTH113 - False, not an error, if forbidden
        with contextlib.suppress(OSError):
            os.utime(kept)
        yield kept
        return
    with tempfile.TemporaryDirectory(prefix="jaxcrimes-site-") as scratch:
        if build(Path(scratch)):
            # A cache that is full or read-only costs time, and nothing else.
            with contextlib.suppress(OSError):
                _keep(Path(scratch), kept)
        yield Path(scratch)


def _keep(site: Path, kept: Path) -> None:
    kept.parent.mkdir(parents=True, exist_ok=True)
    newest_first = sorted(kept.parent.iterdir(), key=os.path.getmtime, reverse=True)
    for old in (kept, *newest_first[_SITES_KEPT - 1 :]):
        shutil.rmtree(old, ignore_errors=True)
    with tempfile.TemporaryDirectory(dir=kept.parent) as part:
        Path(shutil.copytree(site, Path(part, "site"))).rename(kept)
