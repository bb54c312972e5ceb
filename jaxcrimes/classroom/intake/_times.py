"""Reads times as people and systems spell them, and refuses one that could mean two."""

from __future__ import annotations

import calendar
import contextlib
import re
import unicodedata
from datetime import UTC, date, datetime, time, timedelta, timezone

from jaxcrimes.classroom.intake._table import Row

SUBMITTED_KEYS = (
    *("submitted", "submittedat", "submittedon", "submissiontime", "submissiondate"),
    *("datesubmitted", "timesubmitted", "handedin", "lastmodifiedsubmission"),
)
EXTENSION_KEYS = ("extension", "extendedto", "due", "duedate", "deadline")
_EXTENSION_DAYS = "extensiondays"
TIME_KEYS = (*SUBMITTED_KEYS, *EXTENSION_KEYS, _EXTENSION_DAYS)

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_CLOCK = re.compile(
    r"(?<![\d:+])(?P<hour>\d\d?)(?::(?P<minute>\d\d)(?::\d\d(?:[.,]\d+)?)?|(?= ?[ap]\.?m))"
    r" ?(?:(?P<half>[ap])\.?m\b\.?)?"
    r" ?(?P<zone>(?:z|utc|gmt)$|(?:utc|gmt)? ?(?P<sign>[-+])(?P<hours>\d\d?):?(?P<minutes>\d\d)?$)?"
)
_FILLER = re.compile(r"(?<=\d)(st|nd|rd|th|t)\b|\b(at|of|(mon|tue|wed|thu|fri|sat|sun)[a-z]*)\b")
_LENGTH = re.compile(
    r"\+? ?(\d+(?:[.,]\d\d?)?) ?(d|days?|h|hrs?|hours?|m|mins?|minutes?)(?![a-z]) ?"
)
_MINUTES_IN = {"d": 24 * 60, "h": 60, "m": 1}
_EXAMPLE = "Write it as in `2026-03-14 23:59`"


class UnclearTime(ValueError):
    """Its two arguments are what is wrong with the text, and what to write."""


def minutes_in(text: str) -> int | None:
    """The length of `15m`, `2 days` or `1d 12h`, or None if it is no length."""
    text = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    if not text or _LENGTH.sub("", text):
        return None
    lengths = _LENGTH.findall(text)
    return round(sum(float(n.replace(",", ".")) * _MINUTES_IN[unit[0]] for n, unit in lengths))


def time_in(text: str, is_deadline: bool = False) -> str:
    """In ISO form, to the minute, with its offset if it has one. A deadline may be a whole day."""
    plain = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    clock = _CLOCK.search(plain)
    days = _days_meant(_CLOCK.sub(" ", plain, count=1))
    if len(days) > 1:
        meanings = " or ".join(
            f"{day.day} {calendar.month_name[day.month]} {day.year}" for day in days
        )
        raise UnclearTime(f"`{text}` could be {meanings}", f"{_EXAMPLE}, with the year first.")
    if days and not (clock or is_deadline):
        raise UnclearTime(f"`{text}` has no time of day", f"{_EXAMPLE}.")
    with contextlib.suppress(ValueError, IndexError):
        at = _time_of_day(clock) if clock else time(23, 59)
        return datetime.combine(days[0], at).isoformat(" ", "minutes")
    advice = f"{_EXAMPLE}. A zone may follow as an offset, such as `-05:00`, but not as a name."
    raise UnclearTime(f"`{text}` is not a date and time", advice)


def _time_of_day(clock: re.Match[str]) -> time:
    hour, zone = int(clock["hour"]), UTC if clock["zone"] else None
    if clock["half"] and hour <= 12:
        hour = hour % 12 + 12 * (clock["half"] == "p")
    if clock["sign"]:
        offset = timedelta(hours=int(clock["hours"]), minutes=int(clock["minutes"] or 0))
        zone = timezone(-offset if clock["sign"] == "-" else offset)
    return time(hour, int(clock["minute"] or 0), tzinfo=zone)


def _days_meant(text: str) -> list[date]:
    words = re.findall(r"\d+|[^\W\d_]+", _FILLER.sub(" ", text))
    if len(words) != 3:
        return []
    # Whoever writes a date with dots puts the day before the month.
    orders = ["dmy", "ymd", *["mdy"] * (not re.search(r"\d\. ?\d+\.", text))]
    if not "".join(words).isdecimal() and len(words[0]) < 4:
        orders.remove("ymd")
    days = set()
    for order in orders:
        day, month, year = (words[order.index(letter)] for letter in "dmy")
        with contextlib.suppress(ValueError):
            number = int(month) if month.isdecimal() else _MONTHS.index(month[:3]) + 1
            if re.fullmatch(r"(20)?\d\d", year) and len(day) < 3:
                days.add(date(2000 + int(year[-2:]), number, int(day)))
    return sorted(days)


def times_in(row: Row, extension: str = "") -> tuple[str, str]:
    """When it was handed in, and its extension, which is a time or a length. Either may be ""."""
    submitted, days = row.get(*SUBMITTED_KEYS), row.get(_EXTENSION_DAYS)
    extension = extension or row.get(*EXTENSION_KEYS) or f"{days} days" * bool(days)
    submitted, extension = (text * (text != "-") for text in (submitted, extension))
    if re.fullmatch(r"\d{1,3}([.,]\d+)?", extension):
        raise row.mistake(f"the extension `{extension}` has no unit", "Write `2 days` or `36h`.")
    try:
        if extension:
            minutes = minutes_in(extension)
            extension = time_in(extension, is_deadline=True) if minutes is None else f"{minutes}m"
        return submitted and time_in(submitted), extension
    except UnclearTime as error:
        raise row.mistake(*error.args) from None
