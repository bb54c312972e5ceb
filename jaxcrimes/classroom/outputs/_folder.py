"""Writes the output folder, after putting aside whatever that would replace."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import itertools
import json
import re
import shutil
import unicodedata
from pathlib import Path

from jaxcrimes.classroom._gradebook import Gradebook
from jaxcrimes.classroom._isolation import Isolation
from jaxcrimes.classroom._people import Person
from jaxcrimes.classroom._results import RESULTS, Result
from jaxcrimes.classroom._verdict_cache import CACHE
from jaxcrimes.classroom.ledger import LEDGER, Ledger
from jaxcrimes.classroom.outputs._feedback_zips import FEEDBACK_ZIPS, feedback_zips
from jaxcrimes.classroom.outputs._json import results_json
from jaxcrimes.classroom.outputs._marking import attachments, marks_sheets
from jaxcrimes.classroom.outputs._next_steps import handout_name, next_steps
from jaxcrimes.classroom.outputs._pages import page
from jaxcrimes.classroom.outputs._sheets import SHEETS
from jaxcrimes.classroom.outputs._tally import Tally
from jaxcrimes.course.storage import unused_name, write_atomically
from jaxcrimes.errors import UserError

_REPORT, _FEEDBACK, _EARLIER = "report.html", "feedback", "earlier"
_OURS = (_REPORT, *SHEETS, *FEEDBACK_ZIPS, RESULTS, _FEEDBACK)
_NOTES = f"{CACHE}/run.json"
_DEVICE = re.compile(r"con|prn|aux|nul|com\d|lpt\d")
_OUR_MARK = b'<meta name="generator" content="jaxcrimes">'


def is_our_folder(out: Path) -> bool:
    return (out / CACHE).is_dir() or (out / LEDGER).exists() or _is_our_page(out / _REPORT)


def refuse_to_overwrite(out: Path) -> None:
    if out.exists() and not out.is_dir():
        raise UserError(f"{out} is not a folder.", "Give `--out` a new folder.")
    if is_our_folder(out):
        return
    for name in (*_OURS, LEDGER.parent.name):
        if (out / name).exists():
            raise UserError(f"Grading would overwrite {out / name}.", "Give `--out` a new folder.")


def _is_our_page(path: Path) -> bool:
    return path.is_file() and _OUR_MARK in path.read_bytes()[:1000]


class Outputs:
    """After `write`, `kept` holds the earlier results, and `backups` any edited sheets.

    `to_fill_in` names the sheets that have rows for unmarked parts.
    """

    def __init__(self, out: Path, book: Gradebook, ledger: Ledger, isolation: Isolation) -> None:
        self._out, self._book, self._ledger, self._isolation = out, book, ledger, isolation
        self._notes: dict[str, object] = {}
        with contextlib.suppress(OSError, ValueError, TypeError):
            self._notes = dict(json.loads((out / _NOTES).read_bytes()))
        self.tally = Tally(book.assignment, book.results)
        self.backups: list[Path] = []
        self.kept: Path | None = None
        self._marks_sheets, self.to_fill_in = marks_sheets(book, out)

    def write(self) -> list[str]:
        """Returns the names of what was written."""
        files = self._contents()
        if any(_contents_of(self._out / name) != data for name, data in files.items()):
            self._keep_earlier_results()
        # These hold no results, so no earlier copy of them is kept.
        for name, data in (self._marks_sheets | attachments(self._book) | files).items():
            try:
                self._replace(self._out / name, data, is_sheet=name in SHEETS)
            except OSError as error:
                raise _cannot_write(self._out / name, error) from None
        self._note(kept=None)
        for path in (self._out / _FEEDBACK).glob("*.html"):
            name = unicodedata.normalize("NFC", f"{_FEEDBACK}/{path.name}")
            if name not in files and _is_our_page(path):
                path.unlink()
        # A run that was killed leaves what it was in the middle of writing.
        for pattern in (
            f"{CACHE}/**/.*.tmp",
            f"{LEDGER.parent}/.*.tmp",
            f"{_FEEDBACK}/.*.html.*.tmp",
        ):
            for abandoned in self._out.glob(pattern):
                abandoned.unlink(missing_ok=True)
        return [*(name for name in _OURS if files.get(name)), f"{_FEEDBACK}/"]

    def _contents(self) -> dict[str, bytes | None]:
        """In the order of writing: what Excel may hold first, and results.json last."""
        book, seed, names = self._book, self._ledger.settings.seed, set[str]()
        files = {name: sheet(book) for name, sheet in SHEETS.items()}
        pages = [f"{_FEEDBACK}/{_page_name(result.person, names)}" for result in book.results]
        handout = handout_name(book.assignment.course, book.policy.handout)
        steps = functools.partial(next_steps, handout=handout, timeout=book.assignment.timeout)
        rows, made = list(zip(book.results, pages, strict=True)), dict[int, bytes]()

        def feedback(result: Result) -> bytes:
            values = {"result": result, "book": book, "handout": handout, "steps": steps}
            return made.get(id(result)) or page("feedback.html", **values)

        for result, name in rows:
            files[name] = made[id(result)] = feedback(result)
        files |= feedback_zips(book, feedback)
        about = {"left_out": self._ledger.left_out, "isolation": self._isolation, "seed": seed}
        about["to_fill_in"] = self.to_fill_in
        files[_REPORT] = page("report.html", book=book, tally=self.tally, rows=rows, **about)
        files[RESULTS] = results_json(book, pages, seed, bool(self._isolation.sandbox))
        return files

    def _keep_earlier_results(self) -> None:
        """After a write that failed halfway, the copy from before it is the true one."""
        if isinstance(name := self._notes.get("kept"), str):
            self.kept = self._out / name if name else None
            if not name or (self._out / name).is_dir():
                return
        present = [path for name in _OURS if (path := self._out / name).exists()]
        if present:
            self.kept = unused_name(self._out / _EARLIER, "run", "")
            try:
                self.kept.mkdir(parents=True)
                for path in present:
                    (shutil.copytree if path.is_dir() else shutil.copy2)(
                        path, self.kept / path.name
                    )
            except OSError as error:
                shutil.rmtree(self.kept, ignore_errors=True)
                raise _cannot_write(Path(error.filename or self.kept), error) from None
        self._note(kept=f"{_EARLIER}/{self.kept.name}" if self.kept else "")

    def _replace(self, path: Path, data: bytes | None, is_sheet: bool) -> None:
        """People adjust marks in sheets, so an edited one is kept beside the new."""
        if (old := _contents_of(path)) == data:
            return
        known = self._notes.get(path.name), self._notes.get(f"next {path.name}")
        if is_sheet and old is not None and _digest(old) not in known:
            old = None
            self.backups.append(unused_name(self._out, f"{path.stem}.edited", path.suffix))
            path.rename(self.backups[-1])
        if data is None:
            path.unlink(missing_ok=True)
            return
        path.parent.mkdir(exist_ok=True)
        if is_sheet:
            # Whenever the run is killed, the sheet that it leaves is known to be ours.
            self._note(**{path.name: old and _digest(old), f"next {path.name}": _digest(data)})
        write_atomically(path, data)

    def _note(self, **values: object) -> None:
        self._notes |= values
        write_atomically(self._out / _NOTES, json.dumps(self._notes).encode())


def _contents_of(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None


def _cannot_write(path: Path, error: OSError) -> UserError:
    # Windows refuses to replace a file that another program has open.
    is_held = isinstance(error, PermissionError) and path.suffix == ".csv"
    advice = "If it is open in Excel, close it" if is_held else "Check it and the free space"
    return UserError(
        f"Cannot write {path}: {error.strerror or error}.",
        f"{advice}, and run the same command again. What was graded is saved.",
    )


def _page_name(person: Person, taken: set[str]) -> str:
    """Letters, digits and hyphens, and unlike any other on a disk that ignores case."""
    name = unicodedata.normalize("NFKC", person.name).casefold()
    number = person.id if person.id and person.id != person.name else ""
    words = [*re.findall(r"[^\W_]+", name[:40]), *re.findall(r"\w+", number[:20])]
    stem = unicodedata.normalize("NFC", "-".join(words).casefold())
    stem = f"student-{stem}".rstrip("-") if not stem or _DEVICE.fullmatch(stem) else stem
    names = (f"{stem}{f'-{n}' * (n > 1)}.html" for n in itertools.count(1))
    taken.add(free := next(name for name in names if name not in taken))
    return free


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
