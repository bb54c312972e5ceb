"""Loads and runs what the worker exported, trusting none of it."""

from __future__ import annotations

import base64
import contextlib
import threading
from collections.abc import Iterator, Sequence
from typing import Any

import jax
import jax.export
import numpy as np

from jaxcrimes.grading._evidence import Evidence


class UnusableEvidence(Exception):
    """The worker's doing, unlike any other exception in the judge."""


@contextlib.contextmanager
def distrusting() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        summary = str(error).strip().partition("\n")[0][:300]
        raise UnusableEvidence(f"{type(error).__name__}: {summary}") from None


class LoadedProgram:
    def __init__(self, evidence: Evidence, transform: str, size: int) -> None:
        with distrusting():
            (program,) = (
                p for p in evidence.programs if (p.transform, p.size) == (transform, size)
            )
            exported = jax.export.deserialize(bytearray(base64.b64decode(program.serialized)))
        self.skeleton = program.skeleton
        self.outputs: Sequence[Any] = exported.out_avals
        self._exported = exported
        self._compiling = threading.Lock()
        self._compiled: Any = None

    def compile(self) -> Any:
        with self._compiling, distrusting():
            if self._compiled is None:
                inputs = [jax.ShapeDtypeStruct(a.shape, a.dtype) for a in self._exported.in_avals]
                self._compiled = jax.jit(self._exported.call).lower(*inputs).compile()
        return self._compiled

    def __call__(self, leaves: Sequence[np.ndarray]) -> list[np.ndarray]:
        compiled = self.compile()
        with distrusting():
            return [np.asarray(leaf) for leaf in compiled(*leaves)]
