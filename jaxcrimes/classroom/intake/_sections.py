"""Tells an entry that holds several students' work from one student's own folders."""

from __future__ import annotations

import contextlib
import itertools
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from jaxcrimes.classroom.intake._names import original, stem
from jaxcrimes.classroom.intake._tree import Node, is_paperwork, listing

_SECTION = re.compile(
    r"(.*[\s_-])?(section|sec|tutorial|recitation|discussion|period|cohort|class|lab)"
    r"([\s_-]+\w{1,3}|\d{1,3})",
    re.IGNORECASE,
)
# What people call a part or a version of their own work.
_NOT_A_PERSON = re.compile(
    r"(katas?|jaxcrimes|old|new|final|drafts?|backups?|bak|copy|archive|versions?|v|attempts?|try"
    r"|src|code|tests?|work|mine|main|answers?|solutions?|starters?|handout|originals?|fixed"
    r"|notebooks?|untitled|helpers?|utils?|submissions?|parts?|week|hw|homework|assignment"
    r"|first|second|third|latest|revised|corrected|resubmi[a-z]*|previous)"
    r"(?![a-z]).*|.*[\s_.-](old|new|final|draft|backup|copy|v\d+)|\d{1,2}([\s_-].*)?",
    re.IGNORECASE,
)
_WORK = re.compile(r".*\.(py|ipynb|zip|tar|tgz)\b.*", re.IGNORECASE)
_ARCHIVE = re.compile(r".*\.(zip|tar|tgz|gz)", re.IGNORECASE)
_MOST_FILES, _MOST_BYTES, _DEEPEST = 200, 10**6, 4


def is_work(node: Node) -> bool:
    return node.kind == "folder" or bool(_WORK.fullmatch(node.name))


def is_a_container(node: Node) -> bool:
    return node.kind == "folder" or bool(_ARCHIVE.fullmatch(node.name))


def is_a_section(name: str) -> bool:
    return bool(_SECTION.fullmatch(stem(name)))


def people_in(name: str, entries: Sequence[Node], functions: Collection[str]) -> list[str]:
    """The names among `entries`, inside the entry `name`, that look like students' own."""
    named = [
        node
        for node in entries
        if is_work(node) and not is_paperwork(node) and not _NOT_A_PERSON.fullmatch(_own(node))
    ]
    if is_a_section(name):
        return sorted({_own(node) for node in named})
    # `alice/alice_2.py` is Alice's.
    named = [n for n in named if not (name[2:] and stem(name).casefold() in n.name.casefold())]
    answers: dict[str, set[str]] = {}
    for node in named[:_MOST_FILES] if len(named) > 1 else ():
        answers.setdefault(_own(node), set()).update(_answered(node, functions))
    counts = Counter(function for defined in answers.values() for function in defined)
    return sorted(who for who, defined in answers.items() if any(counts[f] > 1 for f in defined))


def _own(node: Node) -> str:
    return stem(original(node.name))


def _answered(node: Node, functions: Collection[str]) -> set[str]:
    """A quick look at the text. An archive is taken to answer everything."""
    if node.kind == "file" and _ARCHIVE.fullmatch(node.name):
        return set(functions)
    defined: set[str] = set()
    # Whatever is wrong with a file is reported when it is unpacked.
    with contextlib.suppress(Exception):
        for file in itertools.islice(_files(node, _DEEPEST), _MOST_FILES):
            with file.open() as stream:
                names = re.findall(rb"def +(\w+)", stream.read(_MOST_BYTES))
            defined.update(name.decode() for name in names)
    return defined.intersection(functions)


def _files(node: Node, depth: int) -> Iterator[Node]:
    if node.kind == "file" and is_work(node):
        yield node
    elif node.kind == "folder" and depth:
        for child in listing(node):
            yield from _files(child, depth - 1)
