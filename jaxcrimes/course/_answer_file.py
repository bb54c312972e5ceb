"""One file, as the Python that answers a kata. A class's files are read by the same rules."""

from __future__ import annotations

from pathlib import Path

from jaxcrimes.course._learner_file import UnreadableFile, read_source
from jaxcrimes.course.code import MAX_NOTEBOOK_BYTES, Code, Refused, from_notebook, from_text


def read_code(path: Path) -> Code:
    try:
        if path.suffix.lower() == ".ipynb":
            return from_notebook(path.name, read_source(path, MAX_NOTEBOOK_BYTES))
        return from_text(path.name, read_source(path))
    except Refused as reason:
        raise UnreadableFile(f"{path} {reason}.", "Save it again, or grade a script.") from None
