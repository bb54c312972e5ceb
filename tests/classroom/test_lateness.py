"""Due times, penalties by the day and extensions, from each source of times."""

import pytest
from classroom.downloads import FILE, RIGHT, WRONG, sheet

from jaxcrimes.classroom.intake import UnclearTime, time_in
from jaxcrimes.errors import UserError

DUE = "--due", "2026-03-06 23:59", "--late-per-day", "10"


def by(*names, answer=RIGHT):
    return {f"{name}/{FILE}": answer for name in names}


def scores(students):
    return {name: student["score"] for name, student in students.items()}


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("2026-03-14T21:05:59.250", "2026-03-14 21:05"),
        ("Saturday, 14 March 2026, 9:05 PM", "2026-03-14 21:05"),
        ("Mar 14th, 2026 at 9:05\u202fp.m.", "2026-03-14 21:05"),
        ("12am 14-Mar-26", "2026-03-14 00:00"),
        ("3/14/26 12:05 pm", "2026-03-14 12:05"),
        ("14/03/2026 21:05", "2026-03-14 21:05"),
        ("04.03.2026 21:05", "2026-03-04 21:05"),
        ("2026/03/04 9:05:00 PM GMT-5", "2026-03-04 21:05-05:00"),
        ("2026-03-04 21:05:00 +0530", "2026-03-04 21:05+05:30"),
        ("2026-03-04T21:05:00Z", "2026-03-04 21:05+00:00"),
    ],
)
def test_times_are_read_however_they_are_spelled(text, meaning):
    assert time_in(text) == meaning


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("03/04/2026 10:00", "could be 4 March 2026 or 3 April 2026"),
        ("14/03/26 10:00", "could be"),
        ("2026-03-04", "no time of day"),
        *((t, "not a date") for t in ("2026-03-04 10:00 EST", "March 4, 10:00", "46085.5", "yes")),
        *((t, "not a date") for t in ("2026-02-30 10:00", "2026-03-04 25:00")),
    ],
)
def test_a_time_that_is_unclear_is_refused(text, cause):
    with pytest.raises(UnclearTime, match=cause):
        time_in(text)


def test_grace_days_cap_and_extensions(class_grade, tmp_path):
    roster = """name,submitted,extension
grace,2026-03-07 00:14:59,
one,2026-03-07 00:15,
two,2026-03-08 00:15,
capped,2026-04-01 12:00,
longer,2026-03-09 00:00,2 days
dated,2026-03-11 08:00,10 March 2026
unknown,,
"""
    expected = {"grace": 10, "one": 9, "two": 8, "capped": 6.5, "longer": 10, "dated": 9}
    flags = *DUE, "--grace", "15m", "--late-cap", "35"
    students = class_grade(by(*expected, "unknown"), *flags, roster=roster)
    assert scores(students) == expected | {"unknown": 10}
    assert students["unknown"]["late"] is None
    assert "Lateness is unknown for 1" in class_grade.said
    assert "Late by 2 days: 20% off" in (tmp_path / "out/feedback/two.html").read_text()
    # Without `--due` at first, and in another order.
    class_grade(by(*expected, "unknown"), roster=roster, out="other")
    class_grade(None, *flags, out="other")
    assert sheet(tmp_path / "other/grades.csv") == sheet(tmp_path / "out/grades.csv")

    marks = "name,late,extension\ncapped,no,\ntwo,,24h\n"
    assert scores(class_grade(marks=marks)).items() >= {"capped": 10, "two": 9}.items()
    # A second sheet, with a score, takes no extension away.
    assert class_grade(marks2="name,kata,score\ntwo,2,5")["two"]["score"] == 4.5


def test_zones_are_never_guessed_and_a_day_ends_on_the_clock(class_grade):
    # New York's clocks go forward on 8 March.
    roster = "name,submitted\na,2026-03-07T04:59Z\nb,2026-03-09T03:59Z\nc,2026-03-09T04:30Z\n"
    with pytest.raises(UserError, match="--time-zone"):
        class_grade(by(*"abc"), *DUE, roster=roster)
    students = class_grade(by(*"abc"), *DUE, "--time-zone", "America/New_York", roster=roster)
    assert scores(students) == {"a": 10, "b": 8, "c": 7}


def test_an_unclear_time_in_a_roster_matters_only_with_a_due_time(class_grade):
    class_grade(by("a", "b"), roster="name,submitted\na,\nb,03/04/2026 10:00\n")
    with pytest.raises(UserError, match="line 3: `03/04/2026 10:00` could be"):
        class_grade(None, *DUE)
    with pytest.raises(UserError, match="needs a due time"):
        class_grade(None, "--late-per-day", "5")


def test_moodles_times_and_extensions_and_its_resubmissions(class_grade):
    def worksheet(*rows):
        lines = (f'Participant {n},S {n},"{s}",,10,"{t}"' for n, (s, t) in enumerate(rows, 1))
        header = "Identifier,Full name,Status,Grade,Maximum Grade,Last modified (submission)"
        return "\n".join([header, *lines])

    def download(*answers):
        return {f"S {n}_{n}_assignsubmission_file/{FILE}": a for n, a in enumerate(answers, 1)}

    early = "Submitted for grading", "Friday, 6 March 2026, 11:59 PM"
    late = "Submitted for grading - 1 day late", "Sunday, 8 March 2026, 9:00 AM"
    extended = f"Submitted for grading - Extension granted until: {late[1]}", late[1]
    first, second = worksheet(early, early, early, extended), worksheet(late, late, late, extended)
    class_grade(download(RIGHT, RIGHT, WRONG, RIGHT), *DUE, roster=first)
    expected = {"S 1": 10, "S 2": 10, "S 3": 8, "S 4": 10}
    again = download(RIGHT, f"# Tidied.\n{RIGHT}", RIGHT, RIGHT)
    assert scores(class_grade(again, roster=second)) == expected
    assert scores(class_grade(roster=first)) == expected


def test_blackboards_download_has_the_times(class_grade):
    times = {"ann": "06-23-59-40", "bo": "09-08-00-00"}
    files = {f"HW_{who}_attempt_2026-03-{time}_{FILE}": RIGHT for who, time in times.items()}
    assert scores(class_grade(files, *DUE)) == {"ann": 10, "bo": 7}


def test_late_work_with_no_time_is_not_imported_until_it_has_one(class_grade, tmp_path):
    students = class_grade({f"a_1_1_{FILE}": RIGHT, f"b_LATE_2_2_{FILE}": RIGHT}, *DUE)
    assert "`submitted`" in students["b"]["review"][0]
    assert [row[1] for row in sheet(tmp_path / "out/canvas.csv")[2:]] == ["1"]
    class_grade(marks='id,submitted\n2,"Mar 8, 2026 at 2:10pm"')
    assert [row[-1] for row in sheet(tmp_path / "out/canvas.csv")[2:]] == ["10", "8"]


def test_work_with_no_time_is_no_earlier_than_the_late_work_before_it(class_grade):
    class_grade(by("a", "b", answer=WRONG), *DUE, roster="name,submitted\na,2026-03-09 10:00\nb,")
    students = class_grade(by("a", "b"))
    assert (students["a"]["late"], students["b"]["late"]) == (True, None)
    assert "`submitted`" in students["a"]["review"][0]
