"""The one way to reach JAX's private parts: as named features that may be absent."""

from __future__ import annotations

import importlib
import os
import pkgutil
import threading
from collections.abc import Callable
from typing import Any, Generic, TypeVar

# A comma-separated list of capabilities to switch off, or `all`.
SWITCH = "JAXCRIMES_WITHOUT"

_Tools = TypeVar("_Tools")
_declared: dict[str, Capability[Any]] = {}
_probing = threading.RLock()


def private(module: str, name: str | None = None) -> Any:
    """A module below `jax._src`, or a name in it. Call it only from a capability's probe."""
    found = importlib.import_module(f"jax._src.{module}")
    return found if name is None else getattr(found, name)


def require(condition: object, expectation: str) -> None:
    """End a probe unless JAX behaved as the capability needs."""
    if not condition:
        raise LookupError(f"this JAX no longer {expectation}")


class Capability(Generic[_Tools]):
    """Something that JAX's public API does not offer. `without` says what its absence costs."""

    def __init__(self, name: str, without: str, probe: Callable[[], _Tools]) -> None:
        self.name, self.without, self._probe = name, without, probe
        self._tools: _Tools | None = None
        self._probed = False
        self.reason = ""

    def get(self) -> _Tools | None:
        """What the probe returned, or None if it failed; `reason` then says how."""
        if not self._probed:
            with _probing:
                if not self._probed:
                    self._run_probe()
                    self._probed = True
        return self._tools

    @property
    def available(self) -> bool:
        return self.get() is not None

    def _run_probe(self) -> None:
        if {"all", self.name} & set(os.environ.get(SWITCH, "").replace(",", " ").split()):
            self.reason = f"switched off by {SWITCH}"
            return
        try:
            self._tools = self._probe()
        except Exception as error:
            self.reason = f"{type(error).__name__}: {error}".partition("\n")[0]


def capability(name: str, without: str) -> Callable[[Callable[[], _Tools]], Capability[_Tools]]:
    """Declare a capability by its probe, which runs once, on first use.

    A probe fetches every private object that the feature needs, tries them on a tiny program, and
    returns them. If it raises, it must leave JAX as it was. It should only trace: running a program
    starts JAX's backend, after which a process cannot fork and a script cannot choose its devices.
    """

    def declare(probe: Callable[[], _Tools]) -> Capability[_Tools]:
        declared = _declared[name] = Capability(name, without, probe)
        return declared

    return declare


def all_capabilities() -> list[Capability[Any]]:
    package = importlib.import_module(__package__)
    for module in pkgutil.walk_packages(package.__path__, f"{__package__}."):
        importlib.import_module(module.name)
    return [_declared[name] for name in sorted(_declared)]
