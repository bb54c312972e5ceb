"""Reads and writes `ledger/ledger.json`."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from jaxcrimes.classroom.ledger._ledger import Ledger
from jaxcrimes.course.storage import unused_name, write_atomically
from jaxcrimes.errors import UserError
from jaxcrimes.records import FORMAT, from_json, to_json

LEDGER = Path("ledger/ledger.json")


def stored_object(path: Path) -> dict[str, Any]:
    """The JSON object in one of our files. ValueError if it is damaged."""
    document = json.loads(path.read_bytes())
    if not (isinstance(document, dict) and isinstance(document.get("format"), int)):
        raise ValueError("it has no format")
    if document["format"] > FORMAT:
        cause = f"{path} was written by a newer jaxcrimes."
        raise UserError(cause, "Upgrade, or give `--out` a new folder.")
    return document


def read_ledger(out: Path) -> Ledger | None:
    """None if the folder has none, and ValueError if it is damaged."""
    return from_json(Ledger, stored_object(out / LEDGER)) if (out / LEDGER).exists() else None


def write_ledger(out: Path, ledger: Ledger) -> None:
    path, data = out / LEDGER, f"{json.dumps(to_json(ledger), indent=1)}\n".encode()
    if not (path.exists() and path.read_bytes() == data):
        path.parent.mkdir(exist_ok=True)
        write_atomically(path, data)


def set_aside(out: Path) -> Path | None:
    """Copies the ledger that is about to be replaced. Its files stay in the store."""
    if not (path := out / LEDGER).exists():
        return None
    copy = unused_name(path.parent, "replaced", ".json")
    write_atomically(copy, path.read_bytes())
    return copy
