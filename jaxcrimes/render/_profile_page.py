"""A profile as one HTML page, with no script and nothing to fetch."""

from __future__ import annotations

import linecache
from collections.abc import Iterator
from typing import NamedTuple

from jaxcrimes.crimes import CRIMES
from jaxcrimes.profile_records import (
    PART_NAMES,
    Compilation,
    LineCost,
    Profile,
    bytes_text,
    seconds_text,
)
from jaxcrimes.render import _profile
from jaxcrimes.render._pages import page_templates
from jaxcrimes.render._text import short_path

# A longer file is shown only around the lines that cost something.
_LONGEST_WHOLE_FILE, _CONTEXT, _LEAST_SHARE = 300, 3, 0.002


class _Row(NamedTuple):
    number: int
    text: str
    cost: LineCost | None
    follows_gap: bool


def profile_page(profile: Profile, title: str) -> str:
    marked = {(finding.file, finding.line) for finding in profile.diagnosis.findings}
    files = dict.fromkeys([*(line.file for line in profile.lines), *(file for file, _ in marked)])
    timelines: dict[str, list[Compilation]] = {}
    for each in profile.timeline:
        name = "single operations" if each.is_operation else f"`{each.name}`"
        timelines.setdefault(name, []).append(each)
    numbers = {file: number for number, file in enumerate(files)}
    pages = page_templates(__package__)
    pages.filters.update(seconds=seconds_text, bytes=bytes_text, short_path=short_path)
    return pages.get_template("profile.html").render(
        profile=profile,
        title=title,
        view=_profile,
        part_names=PART_NAMES,
        headings={crime.slug: crime.heading for crime in CRIMES},
        marked=marked,
        timelines=timelines,
        anchor=lambda file, line: f"line-{numbers.get(file, '')}-{line}",
        files={file: list(_rows(profile, file, marked)) for file in files},
        most_seconds=max((line.seconds for line in profile.lines), default=0) or 1,
        most_bytes=max([profile.peak_bytes, *(line.bytes for line in profile.lines)]),
    )


def _rows(profile: Profile, file: str, marked: set[tuple[str, int]]) -> Iterator[_Row]:
    costs = {line.line: line for line in profile.lines if line.file == file}
    wanted = {line for at, line in marked if at == file} | {
        cost.line
        for cost in costs.values()
        if max(cost.seconds / profile.seconds, cost.bytes / profile.peak_bytes) >= _LEAST_SHARE
    }
    lines = linecache.getlines(file)
    near = {line + step for line in wanted for step in range(-_CONTEXT, _CONTEXT + 1)}
    numbers = range(1, len(lines) + 1)
    shown = [n for n in numbers if wanted and (n in near or len(lines) <= _LONGEST_WHOLE_FILE)]
    for before, number in zip([0, *shown], shown, strict=False):
        yield _Row(number, lines[number - 1].rstrip(), costs.get(number), number > before + 1)
