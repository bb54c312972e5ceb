"""The output folder. Results stream through it, so a large class takes no more memory."""

from __future__ import annotations

import hashlib
import itertools
import json
import re
import textwrap
import unicodedata
import uuid
from pathlib import Path

from jaxcrimes.classroom._isolation import Isolation
from jaxcrimes.classroom._ledger import FOLDER, Ledger
from jaxcrimes.classroom._results import Result
from jaxcrimes.classroom.intake import Roster, Student
from jaxcrimes.classroom.outputs._pages import page
from jaxcrimes.classroom.outputs._sheets import canvas_sheet, grades_sheet
from jaxcrimes.classroom.outputs._tally import Tally
from jaxcrimes.course.storage import unused_name, write_atomically
from jaxcrimes.errors import UserError
from jaxcrimes.records import FORMAT

_GRADES, _CANVAS, _RESULTS, _REPORT = "grades.csv", "canvas.csv", "results.json", "report.html"
_FEEDBACK = "feedback"
_DEVICE = re.compile(r"con|prn|aux|nul|com\d|lpt\d")
_OUR_MARK = b'<meta name="generator" content="jaxcrimes">'


def refuse_to_overwrite(out: Path) -> None:
    if out.exists() and not out.is_dir():
        raise UserError(f"{out} is not a folder.", "Give `--out` a new folder.")
    if (out / FOLDER).is_dir() or _is_our_page(out / _REPORT):
        return
    for name in (_GRADES, _CANVAS, _RESULTS, _REPORT, _FEEDBACK):
        if (out / name).exists():
            raise UserError(f"Grading would overwrite {out / name}.", "Give `--out` a new folder.")


def _is_our_page(path: Path) -> bool:
    return path.is_file() and _OUR_MARK in path.read_bytes()[:1000]


class Outputs:
    """Use it in a `with` block: `add` each student in order, and then `finish`."""

    def __init__(self, out: Path, roster: Roster, isolation: Isolation, ledger: Ledger) -> None:
        self._out, self._roster, self._isolation, self._ledger = out, roster, isolation, ledger
        self.tally = Tally(isolation.assignment)
        self.backups: list[Path] = []
        self._pages: set[str] = set()
        (out / _FEEDBACK).mkdir(exist_ok=True)
        self._draft_path = ledger.folder / f"{uuid.uuid4().hex}.draft"
        self._draft = self._draft_path.open("w", encoding="utf-8")
        head = {"format": FORMAT, "seed": ledger.seed, "sandboxed": bool(isolation.sandbox)}
        self._draft.write(json.dumps(head, indent=2).removesuffix("\n}") + ',\n  "students": [')

    def __enter__(self) -> Outputs:
        return self

    def __exit__(self, *exception: object) -> None:
        self._draft.close()
        self._draft_path.unlink(missing_ok=True)

    def add(self, student: Student, result: Result) -> None:
        assignment = self._isolation.assignment
        feedback = f"{_FEEDBACK}/{self._page_name(result)}"
        html = page("feedback.html", result=result, assignment=assignment, seed=self._ledger.seed)
        write_atomically(self._out / feedback, html)
        entry = {
            "name": result.name,
            "id": result.id,
            "late": result.late,
            "score": result.score,
            "max_score": assignment.max_score,
            "review": result.review,
            "feedback": feedback,
            "katas": [item.as_json() for item in result.items],
        }
        self._draft.write(",\n" if self.tally.rows else "\n")
        self._draft.write(textwrap.indent(json.dumps(entry, indent=2), "    "))
        self.tally.add(result, student.is_in_canvas, feedback)

    def finish(self) -> list[str]:
        """Returns the names of what was written."""
        self._draft.write("\n  ]\n}\n")
        self._draft.close()
        self._draft_path.replace(self._out / _RESULTS)
        about = {"roster": self._roster, "isolation": self._isolation, "seed": self._ledger.seed}
        write_atomically(self._out / _REPORT, page("report.html", tally=self.tally, **about))
        is_from_canvas = any(row.is_in_canvas for row in self.tally.rows)
        self._replace_sheet(_GRADES, grades_sheet(self.tally))
        self._replace_sheet(_CANVAS, canvas_sheet(self.tally) if is_from_canvas else None)
        for path in (self._out / _FEEDBACK).glob("*.html"):
            name = unicodedata.normalize("NFC", path.name)
            if name not in self._pages and _is_our_page(path):
                path.unlink()
        # A run that was killed leaves what it was in the middle of writing.
        drafts = [*self._ledger.folder.glob("*.draft"), *self._ledger.folder.glob(".*.tmp")]
        for abandoned in [*drafts, *(self._out / _FEEDBACK).glob(".*.html.*.tmp")]:
            abandoned.unlink(missing_ok=True)
        return [_REPORT, _GRADES, *[_CANVAS] * is_from_canvas, _RESULTS, f"{_FEEDBACK}/"]

    def _replace_sheet(self, name: str, data: bytes | None) -> None:
        """People adjust marks in these files, so an edited one is kept beside the new."""
        path = self._out / name
        old = path.read_bytes() if path.exists() else data
        if old is not None and old != data and _digest(old) != self._ledger.run.values.get(name):
            self.backups.append(unused_name(self._out, f"{path.stem}.edited", path.suffix))
            path.rename(self.backups[-1])
        if data is None:
            path.unlink(missing_ok=True)
        else:
            write_atomically(path, data)
            self._ledger.run.save(**{name: _digest(data)})

    def _page_name(self, result: Result) -> str:
        """Letters, digits and hyphens, and unlike any other on a disk that ignores case."""
        name = unicodedata.normalize("NFKC", result.name).casefold()
        words = [*re.findall(r"[^\W_]+", name[:40]), *re.findall(r"\w+", (result.id or "")[:20])]
        stem = unicodedata.normalize("NFC", "-".join(words).casefold())
        stem = f"student-{stem}".rstrip("-") if not stem or _DEVICE.fullmatch(stem) else stem
        names = (f"{stem}{f'-{n}' * (n > 1)}.html" for n in itertools.count(1))
        self._pages.add(free := next(name for name in names if name not in self._pages))
        return free


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
