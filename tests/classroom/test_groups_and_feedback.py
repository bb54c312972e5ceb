"""One submission for several students, and the zips that take feedback back to each."""

import zipfile

import pytest
from classroom.downloads import FILE, RIGHT, WRONG, sheet

ROSTER = "name,id,team\nAnn,1,Owls\nBo,2,owls\nCy,3,Team 2\nDi,4,Team 2\nEd,5,\n"
WORKSHEET = """Identifier,Full name,Group,Status,Grade,Maximum Grade
Participant 1,Ann Lee,Owls,Submitted for grading,,10
Participant 2,Bo Ng,Owls,Submitted for grading,,10
Participant 3,Cy Oz,R_2,Submitted for grading,,10
"""


def scores(students):
    return [student["score"] for student in students.values()]


def entries(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


def test_a_member_hands_in_for_a_group_only_when_that_is_asked_for(class_grade):
    files = {f"Bo/{FILE}": RIGHT, f"group_2/{FILE}": RIGHT}
    assert scores(class_grade(files, roster=ROSTER)) == [0, 10, 10, 10, 0]
    assert "add `--groups`" in class_grade.said
    assert scores(class_grade(None, "--groups")) == [10, 10, 10, 10, 0]
    marks = "name,kata,score\nCy,2,3\nTeam 2,2,6\nBo,2,7\n"
    assert scores(class_grade(marks=marks)) == [10, 7, 3, 6, 0]
    assert scores(class_grade(None, "--forget", "groups")) == [0, 7, 3, 6, 0]


def test_an_extension_is_one_members_own(class_grade):
    roster = "name,group,submitted,extension\nAnn,A,2026-03-08 10:00,\nBo,A,,1d\n"
    flags = "--groups", "--due", "2026-03-06", "--late-per-day", "10"
    assert scores(class_grade({f"Ann/{FILE}": RIGHT}, *flags, roster=roster)) == [8, 9]


@pytest.mark.parametrize(("second", "imported"), [(RIGHT, "10,10,10"), (WRONG, "10,0")])
def test_two_members_who_differ_leave_the_third_undecided(second, imported, class_grade, tmp_path):
    roster = "name,canvas_user_id,user_id,group_name\nAnn,1,s7,X\nBo,2,s8,X\nCy,3,s9,X\n"
    files = {f"ann_1_5_{FILE}": RIGHT, f"bo_2_6_{FILE}": second}
    students = class_grade(files, "--groups", roster=roster)
    assert ",".join(row[-1] for row in sheet(tmp_path / "out/canvas.csv")[2:]) == imported
    assert bool(students["Cy"]["review"]) == (second == WRONG)


def test_canvas_gets_a_row_for_each_member_and_one_page_for_the_group(class_grade, tmp_path):
    roster = "Student,ID,Section,HW\uff08\uff177\uff09,Group\nA,101,S,,Team 1\nB,102,S,,Team 1\n"
    class_grade({f"team_1_102_9001_{FILE}": RIGHT}, "--assignment", "HW", roster=roster)
    header, _, *rows = sheet(tmp_path / "out/canvas.csv")
    assert (header[-1], [row[-1] for row in rows]) == ("HW (77)", ["10", "10"])
    pages = entries(tmp_path / "out/canvas-feedback.zip")
    assert "Feedback for Team 1" in pages["team1_102_9001_feedback.html"]


def test_canvas_finds_the_user_and_the_latest_attachment_in_each_name(class_grade, tmp_path):
    class_grade({f"leeann_LATE_101_900_{FILE}": WRONG, f"anon_x7Kq_901_{FILE}": RIGHT})
    class_grade({f"leeann_101_950_{FILE}": RIGHT, "ngbo_102_text.html": "<p>Sorry</p>"})
    pages = entries(tmp_path / "out/canvas-feedback.zip")
    assert sorted(pages) == ["anon_x7Kq_901_feedback.html", "leeann_101_950_feedback.html"]
    assert "10 / 10" in pages["leeann_101_950_feedback.html"]
    assert "send it from feedback/: ngbo (102)" in class_grade.said
    assert not (tmp_path / "out/moodle-feedback.zip").exists()


def test_moodle_gets_the_numbers_of_its_download_and_no_private_comment(class_grade, tmp_path):
    files = {f"{group}_assignsubmission_file/{FILE}": RIGHT for group in ("Owls_3", "R_2_8")}
    class_grade(files, roster=WORKSHEET)
    pages = entries(tmp_path / "out/moodle-feedback.zip")
    assert sorted(pages) == [
        f"{g}_assignsubmission_file_/feedback.html" for g in ("Owls_3", "R 2_8")
    ]
    class_grade(marks="name,comment\nBo Ng,See me.\n")
    assert [name[:3] for name in entries(tmp_path / "out/moodle-feedback.zip")] == ["R 2"]
    assert "Ann Lee (1); Bo Ng (2)" in class_grade.said
