"""Folders and archives as one kind of tree. No name in an archive is ever used as a path."""

from __future__ import annotations

import contextlib
import functools
import os
import re
import stat
import struct
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Literal, Protocol

from jaxcrimes.course.code import Refused

Kind = Literal["file", "folder", "link"]

Opener = Callable[[], IO[bytes] | None]

MOST_FILES, ARCHIVE_BYTES = 200_000, 10**9
_LARGEST_INDEX_BYTES = 50_000_000
_LARGEST_READ_BYTES = 2**22
_CLUTTER = re.compile(
    r"\..*|__macosx|__pycache__|site-packages|dist-packages|node_modules|conda-meta"
    r"|thumbs\.db|desktop\.ini",
    re.IGNORECASE | re.DOTALL,
)
_PAPERWORK = re.compile(r"readme(\..*)?|index\.html|.*\.(csv|tsv|xlsx?|ods|ya?ml|log)", re.I)
_NAMES_ARE_UTF8 = 0x800


class Node(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def kind(self) -> Kind: ...
    @property
    def size(self) -> int: ...
    def children(self) -> list[Node]: ...
    def open(self) -> IO[bytes]: ...


def listing(folder: Node) -> list[Node]:
    """Its entries, less what systems, editors and installers leave among a student's files."""
    return [node for node in folder.children() if not _CLUTTER.fullmatch(node.name)]


def is_paperwork(node: Node) -> bool:
    return node.kind != "folder" and bool(_PAPERWORK.fullmatch(node.name))


@dataclass(frozen=True)
class OnDisk:
    """Links are never followed: one could lead to another student's work, or to the answers."""

    path: Path
    left_out: frozenset[Path] = frozenset()

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def kind(self) -> Kind:
        mode = self.path.lstat().st_mode
        return "folder" if stat.S_ISDIR(mode) else "file" if stat.S_ISREG(mode) else "link"

    @property
    def size(self) -> int:
        return self.path.lstat().st_size

    def children(self) -> list[Node]:
        paths = sorted(set(self.path.iterdir()) - self.left_out)
        return [OnDisk(path, self.left_out) for path in paths]

    def open(self) -> IO[bytes]:
        return self.path.open("rb")


@dataclass
class Member:
    """A file or folder in an archive."""

    name: str
    kind: Kind = "folder"
    size: int = 0
    opener: Opener | None = None
    _folders: dict[str, Member] = field(default_factory=dict)
    _files: list[Member] = field(default_factory=list)

    def children(self) -> list[Node]:
        return sorted([*self._folders.values(), *self._files], key=lambda member: member.name)

    def open(self) -> IO[bytes]:
        file = self.opener and self.opener()
        assert file, "only files are opened"
        return file

    def add(self, path: str, kind: Kind, size: int, opener: Opener) -> None:
        # `..`, `/` and drives lead nowhere: they are dropped.
        parts = [p for p in re.split(r"[\\/]", path) if not re.fullmatch(r"\.{0,2}|\w:", p)]
        folder = self
        for part in (parts if kind == "folder" else parts[:-1])[:64]:
            folder = folder._folders.setdefault(part, Member(part))
        if parts and kind != "folder":
            folder._files.append(Member(parts[-1], kind, size, opener))


@dataclass(frozen=True)
class Archive:
    """`size` is what it says that its files add up to. No more than that is ever read."""

    root: Member
    size: int
    count: int
    garbled: tuple[str, ...] = ()


@contextlib.contextmanager
def open_zip(file: IO[bytes], encoding: str | None = None) -> Iterator[Archive]:
    """`encoding` is that of the names, where the zip does not say that they are UTF-8."""
    with zipfile.ZipFile(file, metadata_encoding=encoding) as archive:
        root, members, garbled = Member(""), archive.infolist(), []
        for info in members:
            name = info.filename
            if not (encoding or info.flag_bits & _NAMES_ARE_UTF8):
                try:
                    # macOS and Linux write UTF-8 names without the flag that says so.
                    name = name.encode("cp437").decode()
                except UnicodeError:
                    garbled.append(name)
            is_link = stat.S_ISLNK(info.external_attr >> 16)
            kind: Kind = "folder" if name.endswith(("/", "\\")) else "link" if is_link else "file"
            root.add(name, kind, info.file_size, functools.partial(_open_zipped, archive, info))
        yield Archive(root, sum(info.file_size for info in members), len(members), tuple(garbled))


def refuse_a_huge_index(file: IO[bytes]) -> None:
    """`zipfile` loads the whole index before it can say how many files there are."""
    file.seek(max(file.seek(0, os.SEEK_END) - 2**17, 0))
    tail = file.read()
    for mark, layout in ((b"PK\x06\x06", "<40xQ"), (b"PK\x05\x06", "<12xI")):
        if 0 <= (at := tail.rfind(mark)) <= len(tail) - struct.calcsize(layout):
            (size,) = struct.unpack_from(layout, tail, at)
            if _LARGEST_INDEX_BYTES < size <= file.tell():
                raise Refused(f"holds too many files (the limit is {MOST_FILES:,})")


def _open_zipped(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> IO[bytes]:
    if info.flag_bits & 0x1:
        raise Refused("is protected by a password")
    # The other methods unpack without a bound on memory, or not at all.
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise Refused("is compressed in an unusual way; only ordinary zips are read")
    return archive.open(info)


class _SmallReads:
    """`tarfile` reads a header of any declared size into memory at once."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self.seek, self.tell = file, file.seek, file.tell

    def read(self, size: int) -> bytes:
        if not 0 <= size <= _LARGEST_READ_BYTES:
            raise tarfile.ReadError("a header is too large")
        return self._file.read(size)

    def seekable(self) -> bool:
        return True


@contextlib.contextmanager
def open_tar(file: IO[bytes]) -> Iterator[Archive]:
    file.seek(0)
    with tarfile.TarFile(fileobj=_SmallReads(file)) as archive:  # type: ignore[arg-type]
        root, size, count = Member(""), 0, 0
        for info in archive:
            size, count = size + info.size, count + 1
            if count > MOST_FILES:
                break
            kind: Kind = "folder" if info.isdir() else "file" if info.isfile() else "link"
            root.add(info.name, kind, info.size, functools.partial(archive.extractfile, info))
        yield Archive(root, size, count)
