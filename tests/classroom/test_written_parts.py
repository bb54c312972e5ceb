"""Parts that are marked by hand: finding them, showing them, and counting their marks."""

import json

import pytest
from classroom.downloads import FILE, KATA, RIGHT, sheet

from jaxcrimes.authoring._handout import write_handout
from jaxcrimes.course import PLACEHOLDER, Piece, Written, find_written, load_course, pieces_of
from jaxcrimes.errors import UserError

PART, OTHER = Written("proof", "Why it converges", 4), Written("proof-2", "The rate", 1)
BEGIN, END = f"Show that it *does*.\n\n{PART.markers[0]}", PART.markers[1]
OTHERS_CELLS = OTHER.markers[0], PLACEHOLDER, OTHER.markers[1]
_LINES = "\n".join([BEGIN, PLACEHOLDER, END, *OTHERS_CELLS]).split("\n")
SCRIPT = "x = 1\n" + "".join(f"# {line}\n" for line in _LINES)


def notebook(*cells):
    cells = [c if isinstance(c, dict) else {"cell_type": "markdown", "source": c} for c in cells]
    return json.dumps({"cells": cells})


def found(text, part=PART):
    return find_written(part, pieces_of(text))


@pytest.mark.parametrize("starter", [SCRIPT, notebook(BEGIN, PLACEHOLDER, END)])
def test_an_untouched_part_is_empty(starter):
    assert (found(starter).pieces, found(starter).doubt) == ((), "")


@pytest.mark.parametrize(
    "text",
    [
        SCRIPT.replace(PLACEHOLDER, "It contracts.", 1),
        notebook(BEGIN, "It contracts.", END, "Not this."),
        notebook("**begin answer: `Proof`**\r\nIt contracts.\r\n<!-- END ANSWER -->"),
        f'"""{BEGIN}\n\nIt contracts.\n\n{END}"""\n\ndef f(): ...',
    ],
)
def test_the_answer_is_what_lies_between_the_markers(text):
    assert [piece.text.strip("# ") for piece in found(text).pieces] == ["It contracts."]
    assert not found(text).doubt


def test_plots_printed_text_and_pasted_images_belong_to_it():
    outputs = [{"text": ["0.5\n"]}, {"data": {"image/png": "AAAA", "text/plain": "<Figure>"}}]
    plot = {"cell_type": "code", "source": ["plot(x)"], "outputs": outputs}
    photo = {"source": "![](attachment:a)", "attachments": {"a": {"image/jpeg": "BBBB"}}}
    pieces = found(notebook(BEGIN, plot, photo, "![](data:image/gif;base64,CCCC)", END)).pieces
    assert pieces[:3] == (Piece("plot(x)"), Piece("0.5"), Piece("AAAA", "image/png"))
    assert [piece.text for piece in pieces if piece.image_type] == ["AAAA", "BBBB", "CCCC"]


def test_a_lost_marker_loses_no_work():
    no_end = found(notebook(BEGIN, "Mine.", *OTHERS_CELLS))
    no_begin = found(notebook(*OTHERS_CELLS, "Mine.", END))
    assert "`END ANSWER proof` is missing" in no_end.doubt
    assert "`BEGIN ANSWER proof` is missing" in no_begin.doubt
    assert no_end.pieces[0] == no_begin.pieces[0] == Piece("Mine.")
    assert found(notebook("Mine.", *OTHERS_CELLS)) is None


TABLE = (
    '\n[[written]]\nname = "proof"\ntitle = "Why"\npoints = 4\nrubric = "Two for <each> step."\n'
)


def handed_in(*cells):
    return notebook({"cell_type": "code", "source": RIGHT}, *cells)


def fill_in(path, *scores):
    header, *rows = sheet(path)
    rows = [[*row[:5], score, *row[6:]] for row, score in zip(rows, scores, strict=True)]
    path.write_text("\n".join(";".join(row) for row in [header, *rows]))


@pytest.fixture
def out(pack, tmp_path):
    with (pack / KATA.folder.name / "kata.toml").open("a") as settings:
        settings.write(TABLE)
    return tmp_path / "out"


def test_from_the_report_to_imported_marks(out, class_grade):
    plot = {"cell_type": "markdown", "attachments": {"a": {"image/svg+xml": "<svg onload=x()>"}}}
    files = {
        "a_1_1_hw.ipynb": handed_in(BEGIN, "<script>x()</script> It contracts.", plot, END),
        "b_2_2_hw.ipynb": handed_in("No markers, but it shrinks."),
        "b_2_3_proof.pdf": "%PDF",
    }
    students = class_grade(files, roster="Student,ID,Section\nA,1,S\nB,2,S\nC,3,S\n")
    assert [each["score"] for each in students.values()] == [None, None, 0]
    assert [row[1] for row in sheet(out / "canvas.csv")[2:]] == ["3"]
    assert sheet(out / "grades.csv")[1][3:7] == ["10", "unmarked", "incomplete", "14"]
    report = (out / "report.html").read_text()
    for shown in (
        "Two for &lt;each&gt;",
        "&lt;script&gt;x()",
        "it shrinks",
        "No file has the line",
    ):
        assert shown in report
    assert "<script" not in report
    assert "<svg" not in report
    (attached,) = out.glob("attachments/*.pdf")
    assert f'href="attachments/{attached.name}"' in report

    fill_in(out / "to-mark.csv", "3,5", "")
    filled = (out / "to-mark.csv").read_bytes()
    class_grade({"c_3_4_hw.ipynb": handed_in(BEGIN, "Late thought.", END)})
    assert (out / "to-mark.csv").read_bytes() == filled
    assert [row[0] for row in sheet(out / "to-mark.2.csv")[1:]] == ["C"]
    fill_in(out / "to-mark.2.csv", "50%")
    class_grade(None, "--marks", "out/to-mark.2.csv")
    students = class_grade(None, "--marks", "out/to-mark.csv")
    assert [each["score"] for each in students.values()] == [13.5, None, 12]
    assert [row[-1] for row in sheet(out / "canvas.csv")[1:]] == ["14", "13.5", "12"]
    page = (out / students["A"]["feedback"]).read_text()
    assert "3.5 / 4" in page
    assert "Two for" not in page

    # A sheet of the same name would replace the marks that this one gave.
    (out / "to-mark.csv").unlink()
    class_grade()
    assert not (out / "to-mark.csv").exists()
    assert [row[0] for row in sheet(out / "to-mark.3.csv")[1:]] == ["B"]


def test_a_part_has_its_own_lateness_and_a_mark_is_for_what_was_read(out, class_grade):
    first, second = (handed_in(BEGIN, text, END) for text in ("First.", "Second."))
    class_grade({"a_1_1_hw.ipynb": first, "b_2_2_hw.ipynb": first}, "--late-penalty", "50")
    fill_in(out / "to-mark.csv", "4", "4")
    later = {"a_LATE_1_3_hw.ipynb": second, f"b_LATE_2_4_{FILE}": RIGHT}
    students = class_grade(later, "--marks", "out/to-mark.csv")
    assert [each["score"] for each in students.values()] == [12, 14]
    assert "changed since you marked it" in students["a"]["review"][0]
    assert not students["b"]["review"]
    students = class_grade(marks="id,part,score\n1,Why,2\n")
    assert (students["a"]["score"], students["a"]["review"]) == (11, [])


def test_a_groups_part_is_marked_once(out, class_grade):
    files = {"Bo/hw.ipynb": handed_in(BEGIN, "Ours.", END)}
    class_grade(files, "--groups", roster="name,group\nAnn,X\nBo,X\nCy,X\n")
    fill_in(out / "to-mark.csv", "3")
    class_grade(None, "--marks", "out/to-mark.csv")
    students = class_grade(marks="name,part,score\nCy,proof,1\n")
    assert [each["score"] for each in students.values()] == [13, 13, 11]


def test_a_mark_for_a_part_does_not_replace_an_excusal(out, class_grade):
    files = {"a_1_1_hw.ipynb": handed_in(BEGIN, "Mine.", END)}
    roster, marks = "Student,ID,Section,HW (7)\nA,1,S,EX\n", "id,part,score\n1,proof,4"
    assert class_grade(files, "--assignment", "HW", roster=roster, marks=marks)["A"]["score"] == 14
    assert sheet(out / "canvas.csv")[2:] == []


@pytest.mark.parametrize(
    ("row", "cause"), [("proof,5", "more than `proof` is worth"), ("plot,1", "Write `proof`, or")]
)
def test_a_mark_that_fits_no_part_is_refused(row, cause, out, class_grade):
    with pytest.raises(UserError, match=cause):
        class_grade({f"a/{FILE}": RIGHT, f"b/{FILE}": RIGHT}, marks=f"name,part,score\na,{row}")


def test_a_handout_has_no_rubric(out, pack, tmp_path):
    write_handout(load_course(pack), tmp_path / "handout")
    assert load_course(tmp_path / "handout").katas[0].written == (Written("proof", "Why", 4),)
