"""Diffs of edited texts, and the files that they are saved to."""

from __future__ import annotations

import codecs
import collections
import difflib
import io
import os
import re
import shutil
import tokenize
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from jaxcrimes.errors import UserError
from jaxcrimes.mending.drafts import Draft
from jaxcrimes.mending.text import lines_of


def short_diff(draft: Draft) -> str:
    """A unified diff of the texts, with "\\n" line endings whatever the files have."""
    parts: list[str] = []
    for file, before in draft.originals.items():
        path = Path(file)
        name = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else Path(path.name)
        labels = f"a/{name.as_posix()}", f"b/{name.as_posix()}"
        parts += difflib.unified_diff(lines_of(before), lines_of(draft.texts[file]), *labels, n=1)
    return "".join(parts)


@dataclass(frozen=True)
class EditedFile:
    """A file's bytes as they were when the program ran, and as they would be with the edits."""

    path: Path
    before: bytes
    after: bytes

    @classmethod
    def of(cls, file: str, original: str, edited: str) -> EditedFile:
        """Lines that stay keep their bytes. New ones get the file's encoding and usual ending."""
        path = Path(file).resolve()
        before = path.read_bytes()
        mark = codecs.BOM_UTF8 * before.startswith(codecs.BOM_UTF8)
        old = before.removeprefix(mark).splitlines(keepends=True)
        try:
            encoding = tokenize.detect_encoding(iter(old).__next__)[0]
            held = [line.rstrip(b"\r\n").decode(encoding) + "\n" for line in old]
        except (SyntaxError, UnicodeError):
            held = []
        if held != lines_of(original):
            raise _changed_meanwhile(path)
        endings = collections.Counter(re.findall(rb"\r\n|\r|\n", before))
        ending = max(endings, key=endings.__getitem__, default=b"\n")
        has_last_ending = before.endswith((b"\r", b"\n"))
        old[-1] += b"" if has_last_ending else ending
        wanted = lines_of(edited)
        new: list[bytes] = []
        matcher = difflib.SequenceMatcher(None, held, wanted, autojunk=False)
        for how, start, end, new_start, new_end in matcher.get_opcodes():
            written = (line[:-1].encode(encoding) + ending for line in wanted[new_start:new_end])
            new += old[start:end] if how == "equal" else written
        after = mark + b"".join(new)
        return cls(path, before, after if has_last_ending else after.removesuffix(ending))

    def patch(self, root: Path) -> bytes:
        """What `git apply` takes in the folder `root`."""
        name = os.fsencode(self.path.relative_to(root).as_posix())
        # The tab tells `patch` where a name with spaces ends.
        name += b"\t" * (b" " in name)
        old, new = (io.BytesIO(data).readlines() for data in (self.before, self.after))
        return b"".join(
            line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"
            for line in difflib.diff_bytes(
                difflib.unified_diff, old, new, b"a/" + name, b"b/" + name
            )
        )


def save(files: Sequence[EditedFile]) -> None:
    """Replace each file in one step, and none of them unless all are ready."""
    drafts = [each.path.with_name(f".{each.path.name}.{uuid.uuid4().hex}.tmp") for each in files]
    try:
        for each, draft in zip(files, drafts, strict=True):
            if not os.access(each.path, os.W_OK):
                cause = f"{each.path} is read-only, so nothing was written."
                raise UserError(cause, "Make it writable, or apply the patch yourself.")
            with draft.open("xb") as stream:
                shutil.copymode(each.path, draft)
                stream.write(each.after)
                stream.flush()
                os.fsync(stream.fileno())
        for each in files:
            if each.path.read_bytes() != each.before:
                raise _changed_meanwhile(each.path)
        for each, draft in zip(files, drafts, strict=True):
            draft.replace(each.path)
    finally:
        for draft in drafts:
            draft.unlink(missing_ok=True)


def _changed_meanwhile(path: Path) -> UserError:
    cause = f"{path} has changed since the program read it, so nothing was written."
    return UserError(cause, "Run the command again.")
