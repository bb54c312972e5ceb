"""Loads and runs what the worker exported, trusting none of it."""

from __future__ import annotations

import base64
import contextlib
import functools
import os
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import jax
import jax.export
import numpy as np

from jaxcrimes._jax_compat.exporting import lower_exported
from jaxcrimes.grading._doubts import summary
from jaxcrimes.grading._messages import Evidence
from jaxcrimes.processes import Report

# One core is left to the worker, whom the learner is waiting for.
IN_THE_MEANTIME = ThreadPoolExecutor(max((os.cpu_count() or 1) - 1, 1))


class UnusableEvidence(Exception):
    """What the worker sent does not fit the kata."""


@contextlib.contextmanager
def distrusting() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise UnusableEvidence(summary(error)) from None


class _Compilation:
    def __init__(self, serialized: str) -> None:
        self.exported = jax.export.deserialize(bytearray(base64.b64decode(serialized)))
        self._compiling = threading.Lock()
        self._compiled: jax.stages.Compiled | None = None

    def result(self) -> jax.stages.Compiled:
        with self._compiling:
            if self._compiled is None:
                mesh = jax.sharding.Mesh(jax.devices()[: self.exported.nr_devices], "devices")
                everywhere = jax.NamedSharding(mesh, jax.P()) if mesh.size > 1 else None
                inputs = [
                    jax.ShapeDtypeStruct(value.shape, value.dtype, sharding=everywhere)
                    for value in self.exported.in_avals
                ]
                self._compiled = lower_exported(self.exported, inputs).compile()
        return self._compiled


# Keyed by the program itself, so one answer's entry can never stand in for another's.
_compilation_of = functools.lru_cache(maxsize=8)(_Compilation)


def compile_ahead(report: Report, serialized: str) -> None:
    """Start on a program while the worker is still making the next."""
    # What cannot be loaded or compiled is reported by the check that needs it.
    with contextlib.suppress(Exception):
        IN_THE_MEANTIME.submit(_compilation_of(serialized).result)


class LoadedProgram:
    """No honest answer can make a program that will not load, so that is a fault of ours."""

    def __init__(self, evidence: Evidence, check: str, size: int) -> None:
        with distrusting():
            (program,) = (p for p in evidence.programs if (p.check, p.size) == (check, size))
        self._compilation = _compilation_of(program.serialized)
        self.skeleton = program.skeleton
        self.outputs = self._compilation.exported.out_avals

    def __call__(self, leaves: Sequence[np.ndarray]) -> list[np.ndarray]:
        return [np.asarray(leaf) for leaf in self._compilation.result()(*leaves)]
