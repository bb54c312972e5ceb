"""Who is who in a download."""

import pytest
from classroom.downloads import FILE, KATA, RIGHT, write_files, zipped

from jaxcrimes.classroom.intake import Clues, open_download
from jaxcrimes.errors import UserError


def people(path):
    with open_download(path) as roster:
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
            ("Participant 13", "13", None, [FILE]),
            ("Student A", "11", None, ["", ""]),
            ("Student A", "12", None, [""]),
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


def test_a_group_whose_name_ends_in_a_number_keeps_its_members_id(download):
    _, found, _ = download(
        f"team_1_101_9001_{FILE}",
        "team_1_101_9002_2026_notes.py",
        f"team_2_LATE_102_9003_{FILE}",
        "team_3_103_text.html",
        f"owls_4_104_9004_{FILE}",
        "student_105_9005_03_loops.py",
        "student_106_9006_3_loops.py",
    )
    assert found == [
        ("owls_4", "104", False, [FILE]),
        ("student", "105", False, ["03_loops.py"]),
        ("student", "106", False, ["3_loops.py"]),
        ("team_1", "101", False, [FILE, "2026_notes.py"]),
        ("team_2", "102", True, [FILE]),
        ("team_3", "103", False, ["text.html"]),
    ]


def test_blackboard_gives_one_row_for_each_username(tmp_path):
    first, second = "attempt_2026-01-05-10-00-00", "attempt_2026-01-06-09-00-00"
    files = {
        f"HW_1_s_a_{first}.txt": "Name: Student A (s_a)\nAssignment: HW_1",
        f"HW_1_s_a_{first}_{FILE}": "first",
        f"HW_1_s_a_{first}_helpers.py": "helpers",
        f"HW_1_s_a_{second}.txt": "Name: Student A (s_a)",
        f"HW_1_s_a_{second}_{FILE}": "second",
        f"HW_1_s_b_{first}.txt": "Name: Student B (s_b)",
    }
    with open_download(write_files(tmp_path, files)) as found:
        texts = {s.id: [node.path.read_text() for _, node in s.files] for s in found.students}
    assert (found.layout, found.left_out) == ("Blackboard", [])
    assert {id: sorted(files) for id, files in texts.items()} == {
        "s_a": ["helpers", "second"],
        "s_b": [],
    }


@pytest.fixture
def read(tmp_path):
    def read(files, **clues):
        files = files if isinstance(files, dict) else dict.fromkeys(files, RIGHT)
        folder = write_files(tmp_path / "class", files)
        with open_download(folder, (), Clues([KATA.function], **clues)) as download:
            return {student.name: " ".join(student.doubts) for student in download.students}

    return read


def canvas(*names):
    return {f"{name}_{100 + ord(name[0])}_9_{FILE}": RIGHT for name in names}


@pytest.mark.parametrize(
    "files",
    [
        {"one.zip": zipped(canvas("a", "b")), "two.zip": zipped(canvas("c"))},
        {"both.zip": zipped(canvas("a", "b", "c"))},
        [*(f"one/{name}" for name in canvas("a", "b")), *(f"two/{name}" for name in canvas("c"))],
        canvas("a", "b") | {"more.zip": zipped(canvas("c"))},
        [f"{s}/{n}_{ord(n)}_assignsubmission_file/{FILE}" for s, n in ("1a", "1b", "2c")],
    ],
)
def test_downloads_side_by_side_are_one_class(files, read):
    assert read(files) == {"a": "", "b": "", "c": ""}


def test_one_student_in_two_downloads_is_refused(read):
    with pytest.raises(UserError, match=r"b \(198\): one.zip, two.zip"):
        read({"one.zip": zipped(canvas("a", "b")), "two.zip": zipped(canvas("b", "c"))})


SECTIONS = [
    [f"Section A/a/{FILE}", f"Section A/b/{FILE}", f"Section B/c/{FILE}"],
    ["Lab 1/a.py", "Lab 1/b.py", "Lab 2/c.py"],
    [f"Section A/a/{FILE}", f"Section A/b/{FILE}", f"c/{FILE}"],
    {"early.zip": zipped({f"{name}/{FILE}": RIGHT for name in "ab"}), "c.py": RIGHT},
    {"x/a.zip": zipped({FILE: RIGHT}), "x/b.zip": zipped({FILE: RIGHT}), "y/c/c.py": RIGHT},
]


@pytest.mark.parametrize("files", SECTIONS)
def test_sections_are_refused_until_the_instructor_says_what_they_are(files, read):
    with pytest.raises(UserError, match=r"unclear who is who(?s:.*) holds a, b"):
        read(files)
    assert list(read(files, entries="sections")) == ["a", "b", "c"]
    assert len(read(files, entries="students")) == 2


def test_namesakes_in_two_sections_are_two_students(read):
    files = [f"{section}/{name}/{FILE}" for section, name in ("1a", "1b", "2a")]
    assert list(read(files, entries="sections")) == ["a (1)", "a (2)", "b"]


def test_a_students_own_folders_stop_nothing(read):
    files = [
        f"a/old/{FILE}",
        f"a/final/{FILE}",
        "b/hw_1_2_x.py",
        "c/hw_1_2_x.py",
        "d/x.py",
        "d/y.py",
    ]
    assert read(files) == dict.fromkeys("abc", "") | {
        "d": "This may be several students' work: it holds x, y."
    }


def test_names_in_a_zip_are_read_in_the_encoding_that_is_given(tmp_path):
    data = zipped({"1234/a.py": "", "b/a.py": ""}).replace(b"1234", "学生".encode("gbk"))
    path = write_files(tmp_path, {"class.zip": data}) / "class.zip"
    with open_download(path) as download:
        assert download.garbled == ["学生".encode("gbk").decode("cp437") + "/a.py"]
    with open_download(path, (), Clues(zip_encoding="gbk")) as download:
        assert [student.name for student in download.students] == ["b", "学生"]
    with (
        pytest.raises(UserError, match="not in ascii"),
        open_download(path, (), Clues(zip_encoding="ascii")),
    ):
        pass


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
        ({"class/a.py": ""}, ["class", "--late-penalty", "nan"], 2, "from 0 to 100"),
        ({"class/a.py": ""}, ["class", "--zip-encoding", "hex"], 2, "no encoding hex"),
        ({"class/a.py": "", "r.csv": "x,y"}, ["class", "--roster", "r.csv"], 1, "no header row"),
    ],
)
def test_a_download_that_cannot_be_graded_is_refused(files, words, status, cause, terminal):
    before = sorted(write_files(terminal.folder, files).rglob("*"))
    assert cause in terminal.run("class", "grade", *words, "--out", "out", status=status).stderr
    assert sorted(terminal.folder.rglob("*")) == before
