"""Loads and runs what the worker exported, trusting none of it."""

from __future__ import annotations

import base64
import contextlib
import functools
import threading
from collections.abc import Iterator, Sequence
from typing import Any

import jax
import jax.export
import numpy as np

from jaxcrimes.grading._evidence import Evidence
from jaxcrimes.processes import Report


class UnusableEvidence(Exception):
    """The worker's doing, unlike any other exception in the judge."""


@contextlib.contextmanager
def distrusting() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        summary = str(error).strip().partition("\n")[0][:300]
        raise UnusableEvidence(f"{type(error).__name__}: {summary}") from None


class _Compilation:
    def __init__(self, serialized: str) -> None:
        self.exported = jax.export.deserialize(bytearray(base64.b64decode(serialized)))
        self._compiling = threading.Lock()
        self._compiled: Any = None

    def result(self) -> Any:
        with self._compiling:
            if self._compiled is None:
                inputs = [jax.ShapeDtypeStruct(a.shape, a.dtype) for a in self.exported.in_avals]
                self._compiled = jax.jit(self.exported.call).lower(*inputs).compile()
        return self._compiled


# Keyed by the program itself, so one answer's entry can never stand in for another's.
_compilation_of = functools.lru_cache(maxsize=8)(_Compilation)


def compile_ahead(report: Report, serialized: str) -> None:
    """Start on a program while the worker is still making the next."""

    def compile_quietly(compilation: _Compilation) -> None:
        with contextlib.suppress(Exception):
            compilation.result()

    # What cannot be loaded or compiled is reported by the check that needs it.
    with contextlib.suppress(Exception):
        compilation = _compilation_of(serialized)
        threading.Thread(target=compile_quietly, args=[compilation], daemon=True).start()


class LoadedProgram:
    def __init__(self, evidence: Evidence, transform: str, size: int) -> None:
        with distrusting():
            (program,) = (
                p for p in evidence.programs if (p.transform, p.size) == (transform, size)
            )
            self._compilation = _compilation_of(program.serialized)
        self.skeleton = program.skeleton
        self.outputs: Sequence[Any] = self._compilation.exported.out_avals

    def __call__(self, leaves: Sequence[np.ndarray]) -> list[np.ndarray]:
        with distrusting():
            return [np.asarray(leaf) for leaf in self._compilation.result()(*leaves)]
