"""Right answers, in the forms in which notebooks and editors leave them."""

import json
import textwrap

import pytest
from support import COURSE, answer

from jaxcrimes.course import kata_id_in, read_code
from jaxcrimes.course.syntax import top_level_names
from jaxcrimes.grading import Submission

KATA = COURSE.kata("6")
MARK = "# Commented out IPython magic to ensure Python compatibility.\n"


def notebook(*cells):
    return json.dumps({"cells": [{"cell_type": "code", "source": cell} for cell in cells]})


def as_colab_downloads(cell):
    return MARK + "".join(f"# {line}\n" for line in cell.splitlines()) + "\n"


@pytest.mark.parametrize(
    ("top", "helper"),
    [
        ("from .helpers import ZERO", "helpers.py"),
        ("from . import helpers\nZERO = helpers.ZERO", "helpers.py"),
        ("%run helpers.py", "helpers.py"),
        ("%run -i '/content/drive/My Drive/my-helpers.py'", "my-helpers.py"),
        (MARK + "# %run lib/helpers.ipynb", "lib/helpers.ipynb"),
    ],
)
def test_a_helper_beside_the_answer_is_found(top, helper, grade, tmp_path):
    (tmp_path / helper).parent.mkdir(exist_ok=True)
    (tmp_path / helper).write_text(notebook("ZERO = 0.0") if "ipynb" in helper else "ZERO = 0.0")
    verdict = grade(answer("reward += ZERO", top))
    assert (verdict.status, verdict.notes) == ("passed", ())


def test_colabs_download_is_graded_on_its_own_lines(grade):
    text = '"""Homework"""\n\n' + as_colab_downloads("%%time\nnot python at all")
    text += as_colab_downloads("%%bash\nls") + as_colab_downloads(f"%%kata 6\n{KATA.starter}")
    (finding,) = grade(text + "x = 1\n").findings
    assert "int(jnp.argmax" in text.splitlines()[finding.line - 1]
    assert grade(text + as_colab_downloads(f"%%kata 6\n{KATA.solution}")).passed


def test_colabs_download_is_read_after_an_editor_has_saved_it(tmp_path):
    path = tmp_path / "answer.py"
    text = as_colab_downloads("%%kata 6\n%run helpers.py\nx = 1")
    path.write_bytes(text.replace("\n", "  \r\n").encode("utf-16"))
    assert top_level_names(read_code(path).source("x")) == {"x"}


def test_a_cell_that_the_student_commented_out_stays_out(tmp_path):
    path = tmp_path / "answer.py"
    path.write_text(text := as_colab_downloads("%%kata 6\nx = 1").removeprefix(MARK))
    assert read_code(path).source("x") == text


@pytest.mark.parametrize("head", ["", "# mine\n", "%%kata 6\n"])
def test_a_cell_that_is_indented_throughout_is_an_answer(head, tmp_path):
    path = tmp_path / "homework.ipynb"
    path.write_text(notebook(head + textwrap.indent(KATA.solution, "  ")))
    assert COURSE.katas_for_file(path) == [KATA]
    assert Submission.read(KATA, path).source.endswith(KATA.solution)


def test_one_rule_finds_the_kata_in_a_file_name():
    names = {
        "kata_03_loops.py": "3",
        "alice_kata3.py": "3",
        "12_Alice_KATA 03B (1).ipynb": "3b",
        "03b.py": "3b",
        "kata_c1_training.py": "c1",
        "kata10.py": "10",
        "alice3.py": None,
        "2026_homework.py": None,
    }
    assert {name: kata_id_in(name) for name in names} == names
