"""Keeps our imports and a program's apart, and notices when the program imports JAX."""

from __future__ import annotations

import contextlib
import functools
import importlib.machinery
import itertools
import pkgutil
import sys
import threading
import types
from collections.abc import Callable, Iterator
from typing import Any

# These keep state that a program would notice, so it always gets copies of its own.
_NEVER_SHARED = {"click", "rich"}
_OUR_OTHER_DEPENDENCIES = {"charset_normalizer", "filelock", "platformdirs", "psutil", "pygments"}


class _ContestedModules:
    """The names that mean one module to us and another to the program. It is an import finder."""

    def __init__(self) -> None:
        self.names: set[str] = set()
        self.our_path: list[str] = []
        self.are_ours = True
        self.lock = threading.RLock()
        self._set_aside: dict[str, types.ModuleType] = {}

    def swap(self) -> None:
        loaded = [name for name in list(sys.modules) if name.partition(".")[0] in self.names]
        taken = {name: sys.modules.pop(name) for name in loaded}
        sys.modules.update(self._set_aside)
        self._set_aside, self.are_ours = taken, not self.are_ours

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if self.are_ours and name in self.names:
            return importlib.machinery.PathFinder.find_spec(name, self.our_path)
        return None


_contested = _ContestedModules()


def hand_imports_to_program(folder: str) -> None:
    """From now on a module in `folder` is found although we have imported one of that name."""
    # Python loads these before any program, so none can replace them.
    at_start = set(itertools.takewhile(lambda name: name != "site", sys.modules)) | {"site"}
    ours = (sys.stdlib_module_names | _OUR_OTHER_DEPENDENCIES) - at_start
    replaced = {
        module.name
        for module in pkgutil.iter_modules([folder])
        if module.name in ours
        and module.name not in sys.builtin_module_names
        and not importlib.machinery.FrozenImporter.find_spec(module.name)
    }
    _contested.names, _contested.our_path = _NEVER_SHARED | replaced, list(sys.path)
    sys.meta_path.insert(0, _contested)
    _contested.swap()


@contextlib.contextmanager
def own_imports() -> Iterator[None]:
    """Once a program has started, any work of ours that may import goes inside this."""
    with _contested.lock, contextlib.ExitStack() as undo:
        if not _contested.are_ours:
            _contested.swap()
            undo.callback(_contested.swap)
        yield


def _has_jax() -> bool:
    """A program's own jax.py is not it."""
    return hasattr(sys.modules.get("jax"), "__path__")


class _JaxImportWatcher:
    """An import finder that finds nothing itself, and notices when JAX has been imported."""

    def __init__(self, action: Callable[[], object]) -> None:
        self._action = action
        self._depth = 0

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        # If one of our modules imports JAX, the action must wait until that module is whole.
        if name != "jax" and not name.startswith("jaxcrimes."):
            return None
        specs = (
            other.find_spec(name, path, target) for other in sys.meta_path if other is not self
        )
        spec: Any = next(filter(None, specs), None)
        if spec is not None and isinstance(spec.loader, importlib.machinery.SourceFileLoader):
            vars(spec.loader)["exec_module"] = functools.partial(self._execute, spec.loader)
        return spec

    def _execute(self, loader: Any, module: types.ModuleType) -> None:
        del loader.exec_module
        self._depth += 1
        try:
            loader.exec_module(module)
        finally:
            self._depth -= 1
        if self._depth == 0 and _has_jax() and self in sys.meta_path:
            sys.meta_path.remove(self)
            self._action()


def once_jax_is_imported(action: Callable[[], object]) -> None:
    """Call `action` as soon as JAX is imported; now, if it already is.

    A script may set `JAX_ENABLE_X64` and the like before it imports JAX, so a tool that runs it
    must not import JAX first.
    """
    if _has_jax():
        action()
    else:
        sys.meta_path.insert(0, _JaxImportWatcher(action))
