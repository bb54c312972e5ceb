"""Tells a group's submission from one student's, by the name that Canvas or Moodle gave it."""

from __future__ import annotations

import functools
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence

from jaxcrimes.classroom._people import GROUP_WORDS, Person, words_of
from jaxcrimes.classroom.intake import ClassList

# What Moodle, or unpacking on Windows, drops from a folder's name. Moodle first makes `&` `&amp;`.
_NOT_IN_A_FOLDER_NAME = re.compile(r"""&?amp;|[\s_&<>"`|':\\/?*]""")


def members_of(submitters: Sequence[Person], roster: ClassList) -> dict[int, list[int]]:
    """For each submitter that is a group in Moodle's worksheet, the positions of its members.

    Only the name counts: the number on a group's folder can be any participant's too.
    """
    groups: defaultdict[str, defaultdict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for index, student in enumerate(roster.students):
        if group := roster.row_of(student).get("group"):
            groups[_folder_key(group)][group].append(index)
    keys = [_folder_key(submitter.name) for submitter in submitters]
    claims = Counter(keys)
    return {
        index: next(iter(groups[key].values()))
        for index, key in enumerate(keys)
        if claims[key] == len(groups[key]) == 1
    }


@functools.cache
def group_key(name: str) -> str:
    """`Team 1`, `group_01` and `1` are one group, and so are `Night Owls` and `nightowls`."""
    letters = "".join(words_of(name))
    return re.sub(rf"^({GROUP_WORDS})?0*(?=.)", "", letters)


def _folder_key(name: str) -> str:
    return _NOT_IN_A_FOLDER_NAME.sub("", unicodedata.normalize("NFC", name)).casefold()


def is_own_folder(submitter: Person, student: Person, has_groups: bool) -> bool:
    """Whether a Moodle folder with this student's number is theirs, and not some group's."""
    words, own = words_of(submitter.name), words_of(student.name)
    if not submitter.has_name or words[-1:] == ["participant"]:
        return True
    if not student.has_name:
        return not (has_groups or has_a_group_word(submitter))
    # An older Moodle gives each member a folder, with the group's name in front of their own.
    letters = "".join(words)
    if all(word in letters for word in own):
        return True
    # Where there are no groups, a name may have changed in part since the download.
    is_alike = any(word in letters for word in own if word[1:])
    return is_alike and not (has_groups or has_a_group_word(submitter))


def is_canvas_group(submitter: Person, student: Person | None) -> bool:
    """Canvas gives a group's files the group's name and the id of one member, `student`."""
    if submitter.system != "Canvas":
        return False
    if student is None or not student.has_name:
        return has_a_group_word(submitter)
    # Canvas runs the words of a name together, in either order. A list may add an initial.
    words = words_of(student.name)
    spellings = "".join(words), "".join(word for word in words if word[1:])
    return sorted("".join(words_of(submitter.name))) not in map(sorted, spellings)


def has_a_group_word(submitter: Person) -> bool:
    """In a name from Canvas there are no spaces, so the word can be any part of it."""
    pattern = GROUP_WORDS if submitter.system == "Canvas" else rf"\b({GROUP_WORDS})s?(\b|\d)"
    return bool(re.search(pattern, " ".join(words_of(submitter.name))))


def seem_to_be_groups(folders: Sequence[Person]) -> bool:
    """Of Moodle's folders, with no worksheet to say. An assignment has only groups, or none."""
    # A person in Moodle has two names at least, though some scripts put no space between them.
    one_word = sum(f.name.isascii() and len(f.name.split()) == 1 for f in folders)
    is_shared = len(folders) > 1 and len({folder.name for folder in folders}) == 1
    is_named_so = any(folder.id is None or has_a_group_word(folder) for folder in folders)
    return is_named_so or (2 * one_word > len(folders) and not is_shared)
