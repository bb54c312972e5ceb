"""Notices when a call leaves a setting of Python or NumPy changed."""

from __future__ import annotations

import contextlib
import decimal
import gc
import locale
import logging
import os
import random
import sys
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np

from jaxcrimes.evidence.state.changes import StateChange
from jaxcrimes.source import Span


def _numpy_generator() -> object:
    state = np.random.get_state(legacy=False)
    parts = [np.asarray(part).tobytes() for part in state["state"].values()]
    return parts, state["has_gauss"]


def _decimal_context() -> object:
    # Not its flags, which any arithmetic sets.
    context = decimal.getcontext()
    return context.prec, context.rounding, context.Emin, context.Emax, dict(context.traps)


# How to read each setting, by what a sentence calls it.
_READERS: dict[str, Callable[[], object]] = {
    "NumPy's print options": lambda: repr(np.get_printoptions()),
    "NumPy's handling of floating-point errors": lambda: (np.geterr(), np.geterrcall()),
    "NumPy's global random state": _numpy_generator,
    "the global state of `random`": random.getstate,
    "`os.environ`": lambda: dict(vars(os.environ)["_data"]),
    "the filters of `warnings`": lambda: (list(warnings.filters), warnings.showwarning),
    "the level of `logging`": lambda: (logging.root.level, logging.root.manager.disable),
    "the context of `decimal`": _decimal_context,
    "the locale": lambda: locale.setlocale(locale.LC_ALL),
    "the working folder": Path.cwd,
    "`sys.path`": lambda: list(sys.path),
    "the recursion limit": sys.getrecursionlimit,
    "the garbage collector's settings": lambda: (gc.isenabled(), gc.get_threshold()),
}


def _read_all() -> dict[str, object]:
    values = dict.fromkeys(_READERS)
    for name, read in _READERS.items():
        # Such as a working folder that is gone. That must not raise in the program's own frame.
        with contextlib.suppress(Exception):
            values[name] = read()
    return values


class SettingsWatch:
    """A setting that is put back counts as unchanged, since that is how `np.errstate` works."""

    def __init__(self) -> None:
        self._at_first = _read_all()
        self._modules = len(sys.modules)
        self._changed_at: dict[str, Span] = {}

    def excuse_imports(self) -> None:
        """Libraries add filters and variables as they load, which is not the program's doing."""
        if len(sys.modules) != self._modules:
            self._modules = len(sys.modules)
            self._at_first |= {k: v for k, v in _read_all().items() if k not in self._changed_at}

    def compare(self, span: Span) -> None:
        """Blame `span` for what has changed since the last comparison."""
        self.excuse_imports()
        changed = (name for name, value in _read_all().items() if value != self._at_first[name])
        self._changed_at = {name: self._changed_at.get(name, span) for name in changed}

    @property
    def changes(self) -> list[StateChange]:
        return [StateChange(span, name) for name, span in self._changed_at.items()]
