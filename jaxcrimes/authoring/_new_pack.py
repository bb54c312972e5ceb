"""Starts a pack from the template."""

from __future__ import annotations

from pathlib import Path

from jaxcrimes.authoring._handout import is_empty, toml_value, write_text
from jaxcrimes.course import Course, load_course, read_source
from jaxcrimes.errors import UserError

_TEMPLATE = Path(__file__).with_name("template")


def start_pack(folder: Path) -> Course:
    if not is_empty(folder):
        raise UserError(f"{folder} exists, and is not an empty folder.", "Give a new name.")
    name = toml_value(folder.resolve().name.strip() or "pack")
    for path in _TEMPLATE.rglob("*.*"):
        if "__pycache__" not in (relative := path.relative_to(_TEMPLATE)).parts:
            write_text(folder / relative, read_source(path).replace('"my-pack"', name))
    return load_course(folder)
