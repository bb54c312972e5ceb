"""Merges a run into earlier results, and says which marks that changed."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from jaxcrimes.classroom._people import Directory, Person, pair_up
from jaxcrimes.classroom._results import UNGRADED, Item, Result
from jaxcrimes.course import Kata


@dataclass(frozen=True)
class Scores:
    """A student's marks as the sheets gave them: by kata id, and in all."""

    person: Person
    by_kata: Mapping[str, float | None]
    total: float | None
    handed_in: bool


def merge(
    earlier: Sequence[Result], graded: Sequence[Result], katas: Sequence[Kata]
) -> tuple[list[Result], list[str]]:
    """Everyone in either, each with an item for every kata; and what the instructor should know."""
    pairs = pair_up([r.person for r in graded], [r.person for r in earlier])
    directory, paired = Directory([r.person for r in earlier]), set(pairs.values())
    results = [result for index, result in enumerate(earlier) if index not in paired]
    notices: list[str] = []
    for index, new in enumerate(graded):
        if index in pairs:
            new = _updated(earlier[pairs[index]], new, notices)
        elif namesakes := [earlier[i] for i in directory.find(new.person) if i not in paired]:
            others = " or ".join(result.person.label for result in namesakes)
            doubt = f"This may be {others} again. It has a row of its own."
            new = dataclasses.replace(new, doubts=(*new.doubts, doubt))
        results.append(new)
    return [_with_every_kata(result, katas) for result in results], notices


def _updated(old: Result, new: Result, notices: list[str]) -> Result:
    items, problems = {item.kata.id: item for item in old.items}, new.problems
    stands: dict[str, list[str]] = {}
    for item in new.items:
        before = items.get(item.kata.id)
        if before and (why := _why_it_stands(before, item)):
            stands.setdefault(why, []).append(item.kata.id)
        else:
            items[item.kata.id] = _in_place_of(before, item) if before else item
    notices += [f"{old.person.label}, kata {', '.join(ids)}: {why}" for why, ids in stands.items()]
    if old.person.name != new.person.name and (not new.person.id or old.person.id != new.person.id):
        notices.append(f"{new.person.label} was taken to be {old.person.label}.")
    regraded = {item.kata.id for item in new.items}
    if any(i.status in ("missing", "error") and i.kata.id not in regraded for i in old.items):
        problems = tuple(dict.fromkeys([*old.problems, *problems]))
    person = new.person if new.person.id else old.person
    return dataclasses.replace(new, person=person, items=tuple(items.values()), problems=problems)


def _why_it_stands(before: Item, item: Item) -> str:
    """Why the earlier item is not replaced, or "" if it is."""
    if before.status != "missing" and item.status == "missing":
        return "this download has no answer, so the earlier one stands."
    # Grading the first download again must not undo a resubmission.
    is_better = item.status == "passed" and before.status != "passed"
    if item.answer_digest in before.replaced and not is_better:
        return "this download has an answer that was since replaced, so the later one stands."
    return ""


def _in_place_of(before: Item, item: Item) -> Item:
    if before.answer_digest == item.answer_digest:
        late = before.late if item.late is None else item.late
        return dataclasses.replace(item, late=late, replaced=before.replaced)
    flags = item.flags
    if item.answer_digest in before.replaced:
        flags += ("This answer had been replaced by one that fails. Check which should count.",)
    replaced = {*before.replaced, before.answer_digest} - {"", item.answer_digest}
    return dataclasses.replace(item, flags=flags, replaced=tuple(sorted(replaced)))


def _with_every_kata(result: Result, katas: Sequence[Kata]) -> Result:
    items = {item.kata.id: item for item in result.items}
    why = "This student was in no download that was graded on this kata."
    every = (items.get(kata.id) or Item.not_handed_in(kata, why) for kata in katas)
    return dataclasses.replace(result, items=tuple(every))


def changes(before: Sequence[Scores], results: Sequence[Result]) -> Iterator[str]:
    """A line for each student whose total, or score on a kata, is not what it was."""
    pairs = pair_up([result.person for result in results], [scores.person for scores in before])
    for index, result in enumerate(results):
        label, total = result.person.label, _shown(result.score)
        if index not in pairs:
            yield f"{label}: new, {total}"
            continue
        old = before[pairs[index]]
        parts = [
            f"kata {kata}: {_shown(old.by_kata[kata]) if kata in old.by_kata else 'new'} -> "
            f"{_shown(item.score)}"
            for item in result.items
            if old.by_kata.get(kata := item.kata.id, 0) != item.score
        ]
        if parts or old.total != result.score:
            parts += [f"{result.late_penalty:g} off for lateness"] * bool(result.late_penalty)
            details = f" ({'; '.join(parts)})" * bool(parts)
            yield f"{label}: {_shown(old.total)} -> {total}{details}"
    for index in sorted(set(range(len(before))) - set(pairs.values())):
        yield f"{before[index].person.label}: {_shown(before[index].total)} -> no row"


def _shown(score: float | None) -> str:
    return UNGRADED if score is None else str(score)
