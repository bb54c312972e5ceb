"""Measures a block of code, and makes its profile."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Iterator

from jaxcrimes.profile_records import Profile
from jaxcrimes.profiling._judging import judge
from jaxcrimes.profiling._measurement import Measurement
from jaxcrimes.profiling._sampler import Sampler
from jaxcrimes.profiling._summary import summarise

LEAST_SECONDS = 1.0


class Profiler:
    """Enter `sampling()`, and inside it `hearing_jax()` once JAX is imported."""

    def __init__(self) -> None:
        self._measurement = Measurement()
        self._sampler = Sampler(self._measurement)

    @contextlib.contextmanager
    def sampling(self) -> Iterator[None]:
        self._sampler.start()
        try:
            yield
        finally:
            self._sampler.stop()

    @contextlib.contextmanager
    def hearing_jax(self) -> Iterator[None]:
        from jaxcrimes.profiling._listener import JaxListener

        sampler = self._sampler
        sampler.listener = JaxListener(self._measurement, sampler.places, sampler.started)
        with sampler.listener.listening():
            yield

    def profile(
        self, error: BaseException | None = None, least_seconds: float = LEAST_SECONDS
    ) -> Profile:
        """The crime behind `error`, if there is one, comes before those that only cost."""
        self._sampler.stop()
        if self._sampler.listener:
            self._sampler.listener.ask_the_device()
        diagnosis = judge(self._measurement, least_seconds)
        if self._sampler.listener and isinstance(error, Exception):
            from jaxcrimes.diagnosis import Investigation

            failure = Investigation.of_past_error(error).diagnosis
            lines = {(finding.file, finding.line) for finding in failure.findings}
            others = (f for f in diagnosis.findings if (f.file, f.line) not in lines)
            diagnosis = dataclasses.replace(
                failure,
                findings=(*failure.findings, *others),
                failed_rules=failure.failed_rules + diagnosis.failed_rules,
            )
        if self._sampler.listener and error:
            from jaxcrimes._jax_compat.tracebacks import remove_traces_of_hooks

            remove_traces_of_hooks(error)
        return summarise(self._measurement, diagnosis)
