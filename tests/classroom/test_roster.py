import pytest
from classroom.downloads import FILE, write_files, zipped

from jaxcrimes.classroom.intake import open_roster


def people(path):
    with open_roster(path) as roster:
        found = [(s.name, s.id, s.late, [name for name, _ in s.files]) for s in roster.students]
        return roster.layout, found, roster.left_out


@pytest.fixture(params=["zip", "folder", "enclosed"])
def download(request, tmp_path):
    def download(*names):
        if request.param == "folder":
            return people(write_files(tmp_path / "class", dict.fromkeys(names, "")))
        outer = "export/Homework 1/" if request.param == "enclosed" else ""
        clutter = ["__MACOSX/._x", ".DS_Store"]
        files = dict.fromkeys([*(outer + name for name in names), *clutter], "")
        return people(write_files(tmp_path, {"class.zip": zipped(files)}) / "class.zip")

    return download


def test_canvas_names_are_taken_apart(download):
    assert download(
        f"studenta_101_9001_{FILE}",
        "studenta_101_9005_kata_02_parcel_price-1.py",
        "student_b_LATE_102_9002_2026_10_answers.ipynb",
        "学生_103_text.html",
        "学生_104_link.html",
        "LATE_anon_aB3xZ_9003_work.zip",
        "rubric.pdf",
    ) == (
        "Canvas",
        [
            ("anon_aB3xZ", "aB3xZ", True, ["work.zip"]),
            ("student_b", "102", True, ["2026_10_answers.ipynb"]),
            ("studenta", "101", False, [FILE, "kata_02_parcel_price-1.py"]),
            ("学生", "103", False, ["text.html"]),
            ("学生", "104", False, ["link.html"]),
        ],
        ["rubric.pdf"],
    )


def test_moodle_folders_flat_files_and_blind_marking(download):
    assert download(
        f"Student A_11_assignsubmission_file_/{FILE}",
        "Student A_11_assignsubmission_onlinetext_/onlinetext.html",
        f"Student A_12_assignsubmission_file/{FILE}",
        f"Participant_13_assignsubmission_file_{FILE}",
    )[:2] == (
        "Moodle",
        [
            ("Participant 13", "13", False, [FILE]),
            ("Student A", "11", False, ["", ""]),
            ("Student A", "12", False, [""]),
        ],
    )


def test_each_entry_of_a_plain_download_is_a_student(download):
    layout, found, left_out = download(
        f"a/{FILE}", "a.zip", "s.b.ipynb", "c_kata_02.py", "c_kata_03.py", "d.pdf", "roster.csv"
    )
    assert (layout, left_out) == ("plain", ["roster.csv"])
    assert [(name, len(files)) for name, _, _, files in found] == [
        ("a", 2),
        ("c", 2),
        ("d", 1),
        ("s.b", 1),
    ]


def test_entries_that_begin_with_one_kata_are_students(download):
    assert [name for name, *_ in download("kata2-a/x.py", "kata2-b.py")[1]] == [
        "kata2-a",
        "kata2-b",
    ]


def test_a_date_in_everyones_file_name_is_no_canvas_id(download):
    layout, found, _ = download("a_2026_10_work.py", "b_2026_10_work.py")
    assert (layout, len(found)) == ("plain", 2)


@pytest.mark.parametrize(
    ("names", "student"),
    [
        ([f"Student A/{FILE}", "Student A/helpers.py"], "Student A"),
        (["Student A/answers.ipynb"], "Student A"),
        ([f"Student A/mine/{FILE}"], "Student A"),
        (["Student A/kata1/a.py", "Student A/kata2/a.py"], "Student A"),
        ([f"Student A_11_assignsubmission_file/{FILE}"], "Student A"),
        ([f"studenta_101_9001_{FILE}"], "studenta"),
    ],
)
def test_a_class_of_one_is_not_taken_for_an_enclosing_folder(names, student, download):
    assert [name for name, *_ in download(*names)[1]] == [student]


@pytest.mark.parametrize(
    ("files", "words", "status", "cause"),
    [
        ({}, ["absent.zip"], 2, "absent.zip does not exist"),
        ({"class.zip": zipped({"a.py": "x" * 999})[:-30]}, ["class.zip"], 1, "it is damaged"),
        ({"class/.DS_Store": ""}, ["class"], 1, "holds no submissions"),
        ({f"class/{FILE}": ""}, ["class"], 1, "the files of one student"),
        ({"class/a.py": "", "out/grades.csv": "mine"}, ["class"], 1, "would overwrite"),
        ({"out/a.py": ""}, ["out"], 2, "holds the submissions"),
        ({"class/a.py": ""}, ["class", "--katas", "1,99"], 2, "no kata `99`"),
    ],
)
def test_a_download_that_cannot_be_graded_is_refused(files, words, status, cause, terminal):
    before = sorted(write_files(terminal.folder, files).rglob("*"))
    assert cause in terminal.run("class", "grade", *words, "--out", "out", status=status).stderr
    assert sorted(terminal.folder.rglob("*")) == before
