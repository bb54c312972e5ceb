"""Lays one student's files out in a folder, within limits, and reads the code among them."""

from __future__ import annotations

import contextlib
import errno
import gzip
import io
import itertools
import re
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from jaxcrimes.classroom.intake import _names
from jaxcrimes.classroom.intake._tree import (
    ARCHIVE_BYTES,
    MOST_FILES,
    Archive,
    Node,
    listing,
    open_tar,
    open_zip,
    refuse_a_huge_index,
)
from jaxcrimes.course import Piece, UnreadableFile, pieces_of, read_source
from jaxcrimes.course.code import MAX_NOTEBOOK_BYTES, Code, Refused, from_notebook, from_text
from jaxcrimes.render import printable
from jaxcrimes.source import decode

_MB = 10**6
_SCRIPT_BYTES, _NOTEBOOK_BYTES = _MB, MAX_NOTEBOOK_BYTES
UNPACKED_BYTES, _CODE_BYTES, _DATA_BYTES = 5000 * _MB, 20 * _MB, 50 * _MB
_DEEPEST_ARCHIVE, DEEPEST_FOLDER = 3, 30
_MOST_CODE_FILES = _MOST_DATA_FILES = 2000
_MOST_PROBLEMS = 20
_SHOWN_BYTES = 20 * _MB

_ARCHIVE = re.compile(r".*\.(zip|tar|tgz|tar( ?\(\d+\))?\.gz)", re.IGNORECASE)
_OTHER_ARCHIVE = re.compile(r".*\.(rar|7z|tar\.(bz2|xz|zst))", re.IGNORECASE)
_NOTEBOOK = re.compile(r".*\.ipynb(\b.*\.(txt|json))?", re.IGNORECASE)
_SCRIPT = re.compile(r".*\.pyw?(\b.*\.txt)?", re.IGNORECASE)
_MAYBE_SCRIPT = re.compile(r"[^.]*|.*\.txt", re.IGNORECASE)
_PROSE = re.compile(r".*\.(md|txt|tex|rst)|.*(text|link)\.html", re.IGNORECASE)
# A browser runs no script in these.
_ATTACHMENT = re.compile(r".+\.(pdf|png|jpe?g|gif|heic|docx|odt)", re.IGNORECASE)
_UNSAFE_IN_A_NAME = re.compile(
    r'[\\/:*?"<>|\t\n]|[. ]$|^(?=(?:con|prn|aux|nul|com\d|lpt\d)\b)', re.I
)
_OUR_FAULT = (
    errno.ENOSPC,
    errno.EMFILE,
    errno.ENFILE,
    errno.ENOMEM,
    errno.EROFS,
    errno.EACCES,
    errno.EIO,
)


@dataclass
class HandIn:
    """What one student handed in.

    Attributes:
        problems: For the path of each file that could hold an answer and was not read, why.
        others: The paths of the first few files that are not code.
        texts, attachments: What a marker can be shown, by path, if that was asked for.
        not_shown: The paths of the first few files that are in neither.
    """

    code: list[Code] = field(default_factory=list)
    problems: dict[str, str] = field(default_factory=dict)
    others: list[str] = field(default_factory=list)
    texts: dict[str, list[Piece]] = field(default_factory=dict)
    attachments: dict[str, bytes] = field(default_factory=dict)
    not_shown: list[str] = field(default_factory=list)


class _TooMuch(Exception):
    """The student's whole allowance is spent."""


def unpack(
    files: list[tuple[str, Node]],
    root: Path,
    zip_encoding: str | None = None,
    for_a_marker: bool = False,
) -> HandIn:
    """`root` is an empty folder. OSError means that this machine is at fault, not the student."""
    unpacker = _Unpacker(root, zip_encoding, for_a_marker)
    try:
        for name, node in files:
            unpacker.visit(node, name, root, archives=0)
    except _TooMuch as excess:
        unpacker.hand_in.problems[""] = f"The submission {excess}, so the rest was not read."
    unpacker.restore_module_names()
    return unpacker.hand_in


def students_own(folder: Node) -> list[Node]:
    """The entries of a folder that are a student's work."""
    children = listing(folder)
    names = {child.name for child in children}
    # A virtual environment can be made in the folder that holds the answers.
    left_out = {"bin", "lib", "lib64", "Lib", "Scripts", "include", "Include", "share"}
    left_out = left_out if "pyvenv.cfg" in names else set()
    # A copy of the course holds answers that are not the student's.
    left_out |= {"fixed.py", "attempts"} if "kata.toml" in names else set()
    return [child for child in children if child.name not in left_out]


def largest_read(name: str) -> int:
    """In bytes: no larger file of this name is ever opened."""
    return ARCHIVE_BYTES if _ARCHIVE.fullmatch(name) else _NOTEBOOK_BYTES


def why_unreadable(error: Exception) -> str:
    """The rest of a sentence about a file. If this machine is at fault, it raises the error."""
    if isinstance(error, MemoryError) or getattr(error, "errno", None) in _OUR_FAULT:
        raise error
    said = getattr(error, "strerror", None) or str(error)[:200] or type(error).__name__
    return str(error) if isinstance(error, Refused) else f"is damaged or unreadable ({said})"


class _Unpacker:
    def __init__(self, root: Path, zip_encoding: str | None, for_a_marker: bool) -> None:
        self._for_a_marker, self._shown_bytes = for_a_marker, 0
        self._root, self._zip_encoding = root, zip_encoding
        self.hand_in = HandIn()
        self._files = self._unpacked_bytes = self._code_bytes = 0
        self._data_files = self._data_bytes = 0

    def visit(self, node: Node, name: str, folder: Path, archives: int) -> None:
        """A folder with no name is poured into its parent."""
        path = folder / _safe_name(name) if name else folder
        self._files += 1
        if self._files > MOST_FILES:
            raise _TooMuch(f"holds more than {MOST_FILES:,} files")
        with self._blaming(path):
            if len(path.relative_to(self._root).parts) > DEEPEST_FOLDER:
                raise Refused(f"lies more than {DEEPEST_FOLDER} folders deep")
            if node.kind == "folder":
                self._visit_folder(node, path, archives)
            elif node.kind == "file":
                self._visit_file(node, _unused(path if name else folder / "file"), archives)
            else:
                raise Refused("is a link or a device, and those are not followed")

    @contextlib.contextmanager
    def _blaming(self, path: Path) -> Iterator[None]:
        try:
            yield
        except _TooMuch:
            raise
        except Exception as error:  # Damaged archives raise errors of a dozen unrelated classes.
            why = why_unreadable(error)
            if len(self.hand_in.problems) < _MOST_PROBLEMS:
                shown = self._shown(path)
                self.hand_in.problems[shown] = printable(f"{shown or 'The submission'} {why}.")

    def _shown(self, path: Path) -> str:
        return "/".join(path.relative_to(self._root).parts)

    def _visit_folder(self, node: Node, path: Path, archives: int) -> None:
        path = _unused(path) if path.is_file() else path
        for child in students_own(node):
            self.visit(child, child.name, path, archives)

    def _visit_file(self, node: Node, path: Path, archives: int) -> None:
        name = path.name
        if self._for_a_marker and not _ARCHIVE.fullmatch(name):
            self._keep_to_show(node, self._shown(path))
        if _ARCHIVE.fullmatch(name):
            self._visit_archive(node, path, archives + 1)
        elif _OTHER_ARCHIVE.fullmatch(name):
            raise Refused("is not read: only zip, tar and tar.gz archives are")
        elif _NOTEBOOK.fullmatch(name):
            data = self._read(node, _NOTEBOOK_BYTES)
            self._store(path, b"")
            self._keep(from_notebook(self._shown(path), data))
        elif _SCRIPT.fullmatch(name):
            self._store(path, self._read(node, _SCRIPT_BYTES))
            self._keep(self._script(path))
        else:
            self._visit_data(node, path)

    def _keep_to_show(self, node: Node, path: str) -> None:
        is_text = any(kind.fullmatch(path) for kind in (_NOTEBOOK, _SCRIPT, _PROSE))
        if is_text or _ATTACHMENT.fullmatch(path):
            with contextlib.suppress(Refused):
                data = self._read(node, _SHOWN_BYTES - self._shown_bytes)
                self._shown_bytes += len(data)
                if is_text:
                    self.hand_in.texts[path] = pieces_of(decode(data))
                else:
                    self.hand_in.attachments[path] = data
                return
        if len(self.hand_in.not_shown) < _MOST_PROBLEMS:
            self.hand_in.not_shown.append(path)

    def _visit_data(self, node: Node, path: Path) -> None:
        """An answer may read a small file that lies beside it."""
        fits = self._data_files < _MOST_DATA_FILES and self._data_bytes < _DATA_BYTES
        if fits and node.size <= _SCRIPT_BYTES:
            self._data_files, self._data_bytes = self._data_files + 1, self._data_bytes + node.size
            with contextlib.suppress(Refused):
                self._store(path, self._read(node, _SCRIPT_BYTES))
                if _MAYBE_SCRIPT.fullmatch(path.name):
                    code = self._script(path)
                    if any(re.search(r"^def ", cell.text, re.MULTILINE) for cell in code.cells):
                        return self._keep(code)
        if len(self.hand_in.others) < _MOST_PROBLEMS:
            self.hand_in.others.append(self._shown(path))

    def _visit_archive(self, node: Node, path: Path, depth: int) -> None:
        if depth > _DEEPEST_ARCHIVE:
            raise Refused(f"is an archive more than {_DEEPEST_ARCHIVE} deep in others")
        _refuse_past(node.size, ARCHIVE_BYTES)
        with contextlib.ExitStack() as stack:
            # A copy can be read in any order; a member of a zip, only from its start.
            copy = stack.enter_context(tempfile.TemporaryFile())
            with node.open() as packed:
                start = self._copy(packed, copy, ARCHIVE_BYTES)
            if start.startswith(b"\x1f\x8b"):
                unzipped = stack.enter_context(gzip.GzipFile(fileobj=copy, mode="rb"))
                copy = stack.enter_context(tempfile.TemporaryFile())
                start = self._copy(unzipped, copy, ARCHIVE_BYTES)  # type: ignore[arg-type]
            is_zip = start.startswith(b"PK") or (path.suffix == ".zip" and b"ustar" not in start)
            archive = self._open_zip(copy, stack) if is_zip else stack.enter_context(open_tar(copy))
            if archive.count > MOST_FILES:
                raise Refused(f"holds more than {MOST_FILES:,} files")
            if archive.size > UNPACKED_BYTES:
                raise Refused(f"unpacks to more than {UNPACKED_BYTES // 10**9} GB")
            self._visit_folder(archive.root, path, depth)

    def _open_zip(self, file: IO[bytes], stack: contextlib.ExitStack) -> Archive:
        refuse_a_huge_index(file)
        # Not every student's zip was made on the same system.
        with contextlib.suppress(UnicodeDecodeError):
            return stack.enter_context(open_zip(file, self._zip_encoding))
        return stack.enter_context(open_zip(file))

    def _copy(self, source: IO[bytes], target: IO[bytes], most_bytes: int) -> bytes:
        """Returns the first block, which tells the file's type."""
        start = block = source.read(2**20)
        while block:
            self._unpacked_bytes += len(block)
            if self._unpacked_bytes > UNPACKED_BYTES:
                raise _TooMuch(f"unpacks to more than {UNPACKED_BYTES // 10**9} GB")
            _refuse_past(target.tell() + len(block), most_bytes)
            target.write(block)
            block = source.read(2**20)
        target.seek(0)
        return start[:512]

    def _read(self, node: Node, most_bytes: int) -> bytes:
        _refuse_past(node.size, most_bytes)
        with node.open() as source:
            self._copy(source, data := io.BytesIO(), most_bytes)
        return data.getvalue()

    def _store(self, path: Path, data: bytes) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)

    def _script(self, path: Path) -> Code:
        try:
            text = read_source(path)
        except UnreadableFile:
            raise Refused("is not text") from None
        return from_text(self._shown(path), text)

    def _keep(self, code: Code) -> None:
        self.hand_in.code.append(code)
        self._code_bytes += sum(len(cell.text) for cell in code.cells)
        if self._code_bytes > _CODE_BYTES or len(self.hand_in.code) >= _MOST_CODE_FILES:
            most = f"{_MOST_CODE_FILES:,} files or {_CODE_BYTES // _MB} MB"
            raise _TooMuch(f"reaches the limit of {most} of code")

    def restore_module_names(self) -> None:
        """Canvas renames a second `helpers.py` to `helpers-1.py`, which cannot be imported."""
        for code in sorted(self.hand_in.code, key=lambda code: -_names.copy_number(code.name)):
            path = self._root / code.path
            module = path.with_name(f"{_names.stem(_names.original(path.name)) or '_'}.py")
            if not code.is_notebook and not module.exists():
                module.write_bytes(path.read_bytes())


def _refuse_past(size: int, most_bytes: int) -> None:
    if size > most_bytes:
        raise Refused(f"is larger than {most_bytes // _MB:,} MB")


def _safe_name(name: str) -> str:
    """One component of a path, on any system. The end of a long name holds its type."""
    name = _UNSAFE_IN_A_NAME.sub("_", printable(name))
    if len(data := name.encode()) > 150:
        name = (data[:100] + b"~" + data[-40:]).decode(errors="ignore")
    return name


def _unused(path: Path) -> Path:
    """An archive can hold a name twice, and some disks take `a.py` and `A.py` for one name."""
    first, dot, rest = path.name.partition(".")
    copies = (path.with_name(f"{first} ({number}){dot}{rest}") for number in itertools.count(1))
    for free in itertools.islice(itertools.chain([path], copies), _MOST_PROBLEMS):
        if not free.exists():
            return free
    raise Refused("is there too many times")
