"""Decides how late a piece of work is, and what that costs."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import TypeVar
from zoneinfo import ZoneInfo

from jaxcrimes.classroom._results import Result, Scored, Stamp
from jaxcrimes.classroom.intake import Enrolled, Mark, minutes_in
from jaxcrimes.classroom.ledger import Policy
from jaxcrimes.errors import UsageError

_Work = TypeVar("_Work", bound=Scored)
_NO_TIME = (
    "This is late, but the penalty depends on when it came, so the sheet to import has no grade "
    "for it. Give the time under `submitted` in `--marks`, or `no` under `late`."
)


def check_deadline(policy: Policy, submitted: Iterable[str]) -> None:
    """UserError unless every time, those of the submissions too, can be compared with `due`."""
    if not policy.due:
        if flag := "--late-per-day" if policy.late_per_day else "--grace" * bool(policy.grace):
            raise UsageError(f"`{flag}` needs a due time.", 'Add `--due "2026-03-14 23:59"`.')
        return
    if policy.roster and policy.roster.unclear_time:
        raise UsageError(*policy.roster.unclear_time)
    rows: list[Mark | Enrolled] = [
        *policy.marks,
        *(policy.roster.students if policy.roster else ()),
    ]
    texts = [policy.due, *submitted, *(t for row in rows for t in (row.submitted, row.extension))]
    by_kind = {bool(datetime.fromisoformat(t).tzinfo): t for t in texts if t and ":" in t}
    if len(by_kind) > 1 and not policy.time_zone:
        raise UsageError(
            f"`{by_kind[True]}` has a time zone and `{by_kind[False]}` has none.",
            "Give the zone of the times without one, such as `--time-zone Europe/Berlin`.",
        )


def with_lateness(result: Result, policy: Policy) -> Result:
    """With the share that each answer and written part loses."""
    extension = result.enrolled.extension if result.enrolled else ""
    items = tuple(_judged(item, policy, extension) for item in result.items)
    parts = tuple(_judged(part, policy, extension) for part in result.parts)
    result = replace(result, items=items, parts=parts)
    if any(work.needs_a_time and work.score != 0 for work in result.works):
        return replace(result, remarks=(*result.remarks, _NO_TIME), is_withheld=True)
    return result


def _judged(work: _Work, policy: Policy, extension: str) -> _Work:
    mark, late, days, needs_a_time = work.mark, work.is_late, 0, False
    if policy.due and not (mark and mark.late is False):
        deadline = _Deadline(policy, policy.due, (mark and mark.extension) or extension)
        stamps = [Stamp(time=mark.submitted)] if mark and mark.submitted else work.stamps
        # Of the times at which this same work came, the best counts.
        late, days, time = min(
            map(deadline.lateness, stamps or [Stamp(work.late)]),
            key=lambda each: ([False, None, True].index(each[0]), each[1]),
        )
        if mark and mark.late:
            late, days = True, max(days, int(bool(time)))
        matters = policy.late_per_day or (policy.late_penalty and deadline.is_moved)
        needs_a_time = bool(late and not days and matters)
        work = replace(work, late=late, submitted=time)
    percent = (policy.late_penalty or 0) + days * (policy.late_per_day or 0)
    most = 100 if policy.late_cap is None else policy.late_cap
    percent = min(percent, most) if late and not needs_a_time else 0
    return replace(work, days_late=days, late_percent=percent, needs_a_time=needs_a_time)


@dataclass(frozen=True)
class _Deadline:
    policy: Policy
    due: str
    extension: str

    @property
    def is_moved(self) -> bool:
        """Whether work that Canvas or Moodle calls late may be on time."""
        return bool(self.extension or self.policy.grace)

    def lateness(self, stamp: Stamp) -> tuple[bool | None, int, str]:
        """Whether it is late, by how many days or parts of one if that is known, and its time."""
        if stamp.time:
            days = self._days(stamp.time)
            return days > 0, days, f"{self._on_the_clock(stamp.time):%Y-%m-%d %H:%M}"
        return True if stamp.after and self._days(stamp.after) else stamp.late, 0, ""

    def _days(self, time: str) -> int:
        due = self._on_the_clock(self.due)
        if (minutes := minutes_in(self.extension)) is not None:
            due += timedelta(minutes=minutes)
        elif self.extension:
            due = max(due, self._on_the_clock(self.extension))
        over = self._on_the_clock(time) - due - timedelta(minutes=self.policy.grace or 0)
        return max(math.ceil(over / timedelta(days=1)), 0)

    def _on_the_clock(self, text: str) -> datetime:
        """As the course's clock shows it, so that a day ends at one hour when the clocks change."""
        time, name = datetime.fromisoformat(text), self.policy.time_zone
        zone = ZoneInfo(name) if name else datetime.fromisoformat(self.due).tzinfo
        return time.astimezone(zone).replace(tzinfo=None) if time.tzinfo else time
