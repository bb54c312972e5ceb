"""Recognises model answers among a pack's files, wherever they lie and whatever they are called."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

_MOST_BYTES = 2_000_000
_ANSWER_NAME = re.compile(r"(fixed|accept_\w+)\.(py|ipynb)(?![a-z]).*", re.IGNORECASE)
# Each holds copies of other files, in a form that cannot be searched.
_COPIES = ("__pycache__", ".git")


def looks_like_an_answer(path: Path, functions: Collection[str]) -> bool:
    """It has an answer's name, or it uses JAX and defines one of the katas' `functions`."""
    if _ANSWER_NAME.fullmatch(path.name):
        return True
    text = _text(path)
    # In a notebook, a line begins after a quote.
    names = "|".join(functions)
    definition = rf"\bdef[ \t]+({names})\b|(^|\")({names})[ \t]*=(?!=)"
    return "jax" in text and bool(re.search(definition, text, re.MULTILINE))


def without_answers(
    paths: Iterable[Path], functions: Collection[str], scripts: Collection[Path]
) -> list[Path]:
    """The paths, with each folder that holds an answer replaced by its other contents.

    The `scripts` stay, with what they import or name, since an oracle can look like an answer.
    """
    paths = list(paths)
    files = {file for path in paths for file in files_in(path)} - {*scripts}
    answers = {file for file in files if looks_like_an_answer(file, functions)}
    unread, others = [*scripts], {file for file in files if file.suffix == ".py"} | answers
    while answers and unread:
        text = _text(unread.pop())
        used = {file for file in others if _is_named_in(text, file)}
        answers, others, unread = answers - used, others - used, [*unread, *used]

    def kept(path: Path) -> list[Path]:
        if path in answers or path.name in _COPIES:
            return []
        inside = sorted(path.iterdir()) if path.is_dir() and not _is_a_loop(path) else []
        parts = [part for each in inside for part in kept(each)]
        return [path] if parts == inside else parts

    return [part for path in paths for part in kept(path)]


def files_in(path: Path) -> Iterator[Path]:
    """A file itself, or a folder's at any depth, through links too."""
    if path.is_file():
        yield path
    elif path.is_dir() and path.name not in _COPIES and not _is_a_loop(path):
        for each in sorted(path.iterdir()):
            yield from files_in(each)


def _is_a_loop(folder: Path) -> bool:
    return folder.is_symlink() and any(folder.samefile(parent) for parent in folder.parents)


def _is_named_in(text: str, file: Path) -> bool:
    module = re.escape(file.parent.name if file.name == "__init__.py" else file.stem)
    as_import = rf"^\s*(from|import)\s[^#\n]*\b{module}\b"
    as_text = rf"""["'/.]({module}|{re.escape(file.name)})["']"""
    return bool(re.search(f"{as_import}|{as_text}", text, re.MULTILINE))


def _text(path: Path) -> str:
    """Good enough to search for ASCII, in any encoding. Empty if it cannot be read."""
    try:
        with path.open("rb") as file:
            return file.read(_MOST_BYTES).replace(b"\0", b"").decode(errors="replace")
    except OSError:
        return ""
