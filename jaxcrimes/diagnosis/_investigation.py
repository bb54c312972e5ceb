from __future__ import annotations

import contextlib
import dataclasses
from types import TracebackType
from typing import Self

from jaxcrimes.diagnosis.loud import shape_mismatch, tracing_crime
from jaxcrimes.records import Finding
from jaxcrimes.shape_tracker import JaxShapeTracker


class Investigation:
    """Watches a `with` block, and leaves its crimes in `findings`, the likeliest cause first.

    An exception leaves the block as it would without the investigation.

    Args:
        deep: Look for the silent crimes too.
        may_be_static: False where the caller cannot be changed, so that marking an argument
            static is no way out.
    """

    def __init__(self, deep: bool = False, may_be_static: bool = True) -> None:
        self.tracker = JaxShapeTracker(quiet=True)
        self.findings: list[Finding] = []
        self._may_be_static = may_be_static
        self._watch = None
        if deep:
            # This leans on more of JAX's private names than the rest, so it is loaded apart.
            from jaxcrimes.diagnosis.silent import SilentWatch

            self._watch = SilentWatch(self.tracker)

    @classmethod
    def after_the_fact(cls, error: BaseException) -> list[Finding]:
        """What the traceback alone tells of an error that nobody was watching for."""
        investigation = cls().__enter__()
        investigation.__exit__(type(error), error, error.__traceback__)
        return investigation.findings

    def __enter__(self) -> Self:
        self.tracker.__enter__()
        if self._watch:
            self._watch.start()
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        silent = self._watch.stop() if self._watch else []
        loud = None
        # JAX's own frames can be had only until the tracker leaves; its failure, only after.
        # A fault of ours must never take the place of the user's exception.
        with contextlib.suppress(Exception):
            loud = tracing_crime(error, self._may_be_static) if error else None
        self.tracker.__exit__(kind, error, traceback)
        if error and not loud and self.tracker.failure:
            loud = shape_mismatch(self.tracker.failure, error)
        by_line: dict[tuple[str, int], Finding] = {}
        for finding in [*([_as_witnessed(loud, silent)] if loud else []), *silent]:
            by_line.setdefault((finding.file, finding.line), finding)
        self.findings = list(by_line.values())


def _as_witnessed(loud: Finding, silent: list[Finding]) -> Finding:
    """The line that stored a leaked tracer is inferred, unless the store was seen to happen."""
    stores = [finding for finding in silent if finding.message.startswith("This stores a tracer")]
    if loud.crime != "side-effects" or not stores or loud.line in [s.line for s in stores]:
        return loud
    return dataclasses.replace(stores[0], exception=loud.exception, origins=loud.origins)
