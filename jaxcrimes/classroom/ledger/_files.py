"""Students' files as they arrived, each stored once under the digest of its contents."""

from __future__ import annotations

import hashlib
import json
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from jaxcrimes.classroom.intake import (
    DEEPEST_FOLDER,
    MOST_FILES,
    UNPACKED_BYTES,
    Kind,
    Node,
    largest_read,
    students_own,
    why_unreadable,
)
from jaxcrimes.course.code import Refused
from jaxcrimes.errors import UserError
from jaxcrimes.records import from_json, to_json

_FOLDER = Path("ledger/files")


class DamagedFile(UserError):
    """Something in the store is gone or has changed, which is no fault of the student's."""


@dataclass(frozen=True)
class _Entry:
    """A file or a folder in a submission. With no `digest`, `refusal` says why it is not kept."""

    name: str
    kind: Kind
    size: int = 0
    digest: str = ""
    refusal: str = ""
    entries: tuple[_Entry, ...] = ()


@dataclass
class _Allowance:
    files: int = MOST_FILES
    bytes: int = UNPACKED_BYTES


class FileStore:
    """`note` only reads, so that a run which is then refused has written nothing."""

    def __init__(self, out: Path) -> None:
        self._folder = out / _FOLDER
        self._noted: dict[str, Node | bytes] = {}

    def note(self, files: Sequence[tuple[str, Node]]) -> str:
        """The key of a submission. It depends on names and contents alone."""
        allowance = _Allowance()
        entries = tuple(self._entry(name, node, 0, allowance) for name, node in files)
        listing = json.dumps(to_json(_Entry("", "folder", entries=entries))).encode()
        self._noted[key := hashlib.sha256(listing).hexdigest()] = listing
        return key

    def save(self) -> None:
        """Stores what was noted and is not here whole. The download must still be open."""
        self._folder.mkdir(parents=True, exist_ok=True)
        for abandoned in self._folder.glob("*.tmp"):
            abandoned.unlink()
        for digest, source in self._noted.items():
            if not self._is_whole(digest):
                with tempfile.NamedTemporaryFile(
                    dir=self._folder, suffix=".tmp", delete=False
                ) as draft:
                    draft.writelines([source] if isinstance(source, bytes) else _blocks(source))
                Path(draft.name).replace(self._folder / digest)
        self._noted.clear()

    def files_of(self, key: str) -> list[tuple[str, Node]]:
        """The submission again. DamagedFile if any of it is not as it arrived."""
        self._require(key)
        pending = [root := from_json(_Entry, json.loads((self._folder / key).read_bytes()))]
        for entry in pending:
            pending += entry.entries
            if entry.digest:
                self._require(entry.digest)
        return [(node.name, node) for node in _StoredNode(root, self._folder).children()]

    def _entry(self, name: str, node: Node, depth: int, left: _Allowance) -> _Entry:
        """What is past a limit is listed and not kept, and so is refused when it is unpacked."""
        kind, size, left.files = node.kind, 0, left.files - 1
        try:
            if kind == "folder" and depth <= DEEPEST_FOLDER:
                inside = (child for child in students_own(node) if left.files >= 0)
                entries = tuple(self._entry(child.name, child, depth + 1, left) for child in inside)
                return _Entry(name, kind, entries=entries)
            if kind != "file":
                return _Entry(name, kind)
            if (size := node.size) > min(largest_read(name), left.bytes):
                raise Refused("is too large to keep")
            digest, left.bytes = hashlib.sha256(), left.bytes - size
            for block in _blocks(node):
                digest.update(block)
            self._noted[digest.hexdigest()] = node
            return _Entry(name, kind, size, digest.hexdigest())
        except Exception as error:
            return _Entry(name, "file", size, refusal=why_unreadable(error))

    def _is_whole(self, digest: str) -> bool:
        if not (path := self._folder / digest).is_file():
            return False
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() == digest

    def _require(self, digest: str) -> None:
        if not self._is_whole(digest):
            cause = f"A stored file of this submission, {_FOLDER / digest}, is gone or damaged."
            raise DamagedFile(cause, "Give its download again, with `--update`.")


def _blocks(node: Node) -> Iterator[bytes]:
    with node.open() as file:
        yield from iter(lambda: file.read(2**20), b"")


@dataclass(frozen=True)
class _StoredNode:
    entry: _Entry
    folder: Path = field(repr=False)

    @property
    def name(self) -> str:
        return self.entry.name

    @property
    def kind(self) -> Kind:
        return self.entry.kind

    @property
    def size(self) -> int:
        return self.entry.size

    def children(self) -> list[Node]:
        return [_StoredNode(entry, self.folder) for entry in self.entry.entries]

    def open(self) -> IO[bytes]:
        if not self.entry.digest:
            raise Refused(self.entry.refusal)
        return (self.folder / self.entry.digest).open("rb")
