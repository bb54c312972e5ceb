"""Finding a student's written part again, in whatever the starter became."""

import json

import pytest

from jaxcrimes.course import Piece, Written, find_written, pieces_of

PART, OTHER = Written("proof", "Why it converges", 4), Written("proof-2", "The rate", 1)
BEGIN, PLACEHOLDER, END = PART.starter_cells("Show that it *does*.")
SCRIPT = "x = 1\n" + PART.starter_text("Show that it *does*.") + OTHER.starter_text()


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
    no_end = found(notebook(BEGIN, "Mine.", *OTHER.starter_cells()))
    no_begin = found(notebook(*OTHER.starter_cells(), "Mine.", END))
    assert "`END ANSWER proof` is missing" in no_end.doubt
    assert "`BEGIN ANSWER proof` is missing" in no_begin.doubt
    assert no_end.pieces[0] == no_begin.pieces[0] == Piece("Mine.")
    assert found(notebook("Mine.", *OTHER.starter_cells())) is None
