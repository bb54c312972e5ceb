"""The `[[tracks]]` of a pack, which group its katas and set their order."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from jaxcrimes.course._kata import Kata
from jaxcrimes.course._toml import Table, is_flag, is_list_of, is_text, matches


@dataclass(frozen=True)
class Track:
    """The core is a path through the topics, so its katas may be in another track as well."""

    name: str
    title: str
    katas: tuple[Kata, ...]
    is_core: bool = False


def load_tracks(pack: Table, katas: Sequence[Kata]) -> tuple[Track, ...]:
    """Without the ids that the pack lacks, since it may have been cut down, or empty tracks."""
    by_id = {kata.id: kata for kata in katas}
    tracks: dict[str, Track] = {}
    placed: set[tuple[str, bool]] = set()
    for table in pack.tables("tracks"):
        name = table.take("name", 'one word, such as "shapes"', matches(r"[\w-]+"))
        title = table.take("title", "some text", is_text, name)
        ids = table.take("katas", 'a list of ids, such as ["3", "3b"]', _are_ids, [])
        is_core = table.take("core", "true or false", is_flag, False)
        table.refuse_other_keys()
        if name.casefold() in tracks:
            raise table.mistake("name", f"is `{name}` twice", "Give each track its own.")
        if is_core and any(track.is_core for track in tracks.values()):
            raise table.mistake("core", "is true twice", "Make one track the core.")
        for id in ids:
            if (id, is_core) in placed:
                raise table.mistake("katas", f"has {id} twice", "Put each kata in one track.")
            placed.add((id, is_core))
        present = tuple(by_id[id] for id in ids if id in by_id)
        tracks[name.casefold()] = Track(name, title, present, is_core)
    return tuple(track for track in tracks.values() if track.katas)


def _are_ids(value: object) -> bool:
    return value == [] or is_list_of(is_text)(value)
