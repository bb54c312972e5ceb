"""The `[[tracks]]` of a pack, which group its katas and set their order."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from jaxcrimes.course._kata import Kata
from jaxcrimes.course._toml import Table, is_list_of, is_text, matches


@dataclass(frozen=True)
class Track:
    name: str
    title: str
    katas: tuple[Kata, ...]


def load_tracks(pack: Table, katas: Sequence[Kata]) -> tuple[Track, ...]:
    """Without the ids that the pack lacks, since it may have been cut down, or empty tracks."""
    by_id = {kata.id: kata for kata in katas}
    tracks: dict[str, Track] = {}
    placed: set[str] = set()
    for table in pack.tables("tracks"):
        name = table.take("name", 'one word, such as "shapes"', matches(r"[\w-]+"))
        title = table.take("title", "some text", is_text, name)
        ids = table.take("katas", 'a list of ids, such as ["3", "3b"]', _are_ids, [])
        table.refuse_other_keys()
        if name.casefold() in tracks:
            raise table.mistake("name", f"is `{name}` twice", "Give each track its own.")
        for id in ids:
            if id in placed:
                raise table.mistake("katas", f"has {id} twice", "Put each kata in one track.")
            placed.add(id)
        tracks[name.casefold()] = Track(name, title, tuple(by_id[id] for id in ids if id in by_id))
    return tuple(track for track in tracks.values() if track.katas)


def _are_ids(value: object) -> bool:
    return value == [] or is_list_of(is_text)(value)
