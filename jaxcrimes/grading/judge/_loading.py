"""Gives a judge a kata's spec: its code, or in a handout the recording of it."""

from __future__ import annotations

import functools
from pathlib import Path

from jaxcrimes.course import RECORDING, is_recorded, read_recording
from jaxcrimes.grading.judge._recorded_spec import RecordedSpec
from jaxcrimes.grading.judge._spec import Spec


def load_spec(folder: str, kata: str) -> Spec:
    own = Path(folder)
    files = [*own.glob("*.py"), *own.glob(RECORDING), *own.parent.glob("*.py")]
    return _load(own, kata, frozenset(path.stat().st_mtime_ns for path in files))


@functools.cache
def _load(folder: Path, kata: str, modified: frozenset[int]) -> Spec:
    if is_recorded(folder):
        return RecordedSpec(folder, kata, read_recording(folder))
    return Spec(folder, kata)
