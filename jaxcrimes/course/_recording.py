"""The file that a handout's kata has in the place of `spec.py`."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jaxcrimes.errors import UserError
from jaxcrimes.records import FORMAT, from_json, to_json

RECORDING = "recorded.json"
# Too long for anyone to pick for a class, whose inputs are therefore never those of its handout.
RECORDED_SEED = 0x9E3779B97F4A7C15


@dataclass(frozen=True)
class Recording:
    """What a spec told the judge about the visible cases.

    Attributes:
        parameters: Those of the oracle.
        functions: The spec's functions that switch a check on.
        replies: A list of records for each question.
    """

    format: int
    parameters: tuple[str, ...]
    functions: tuple[str, ...]
    replies: dict[str, Any]

    @property
    def text(self) -> str:
        return json.dumps(to_json(self), separators=(",", ":")) + "\n"


def is_recorded(folder: Path) -> bool:
    return (folder / RECORDING).is_file() and not (folder / "spec.py").exists()


def read_recording(folder: Path) -> Recording:
    path = folder / RECORDING
    try:
        recording = from_json(Recording, json.loads(path.read_bytes()))
    except ValueError:
        raise UserError(f"{path} is damaged.", "Get the handout again.") from None
    if recording.format > FORMAT:
        raise UserError(f"{path} is from a later jaxcrimes.", "Upgrade jaxcrimes.")
    return recording
