"""A pack with a version, weights and hidden cases, and right answers in awkward wrappings."""

import re
import shlex
import textwrap
from types import SimpleNamespace

import pytest
from classroom.downloads import FILE, RIGHT, WRONG, notebook, students_in, write_files
from support import Terminal

from jaxcrimes.authoring import start_pack

HIDDEN = """\
from jaxcrimes.course import Case


def cases(rng, size):
    yield Case("a secret piano", 4321.0, 8765.0)
"""
HELPERS = "RATE = 2.0\n"
COLAB = "# Commented out IPython magic to ensure Python compatibility.\n"
RIGHT_ANSWERS = {
    f"relative/{FILE}": RIGHT.replace("RATE = 2.0", "from .helpers import RATE"),
    "relative/helpers.py": HELPERS,
    "runs/work.ipynb": notebook("%run helpers.py", RIGHT.replace("RATE = 2.0", "")),
    "runs/helpers.py": HELPERS,
    "colab.py": COLAB + textwrap.indent(f"%%kata 2\n{RIGHT}", "# ", lambda line: True),
    "indented.ipynb": notebook(textwrap.indent(RIGHT, "  ")),
}
OTHERS = {
    "edge.py": WRONG,
    "hidden.py": RIGHT.replace(
        "RATE * weight", "RATE * jnp.minimum(weight, 1000)\n    print(weight)"
    ),
}


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    terminal = Terminal(tmp_path_factory.mktemp("private"))
    pack = start_pack(terminal.folder / "pack").folder
    settings, kata = pack / "course.toml", pack / "02_parcel_price/kata.toml"
    weights = "[weights]\njit = 1\nvalues = 3\n"
    settings.write_text(f'version = "2026.2"\n{settings.read_text()}\n{weights}')
    kata.write_text(kata.read_text().replace("points = 10", "points = 2.5"))
    write_files(pack, {"02_parcel_price/hidden.py": HIDDEN})
    write_files(terminal.folder / "class", RIGHT_ANSWERS | OTHERS)
    terminal.run("class", "grade", "class", "--out", "out", "--course", pack)
    out = terminal.folder / "out"
    students = students_in(out)
    pages = {
        name: (out / s["feedback"]).read_text(encoding="utf-8") for name, s in students.items()
    }
    return SimpleNamespace(terminal=terminal, students=students, pages=pages)


def test_right_answers_pass_and_near_misses_get_their_share(graded):
    assert {name: (s["score"], s["review"]) for name, s in graded.students.items()} == {
        **dict.fromkeys(["relative", "runs", "colab", "indented"], (2.5, [])),
        **dict.fromkeys(["edge", "hidden"], (0.625, [])),
    }


def test_a_page_shows_the_version_and_nothing_of_a_hidden_case(graded):
    page = graded.pages["hidden"]
    assert graded.students["hidden"]["katas"][0]["version"] == "2026.2"
    assert "2026.2" in page
    assert "fails it on one that the course keeps" in " ".join(page.split())
    assert not re.search(r"piano|\b(4321|8765|8642)\b", page)
    assert str(graded.terminal.folder) not in page


def test_the_command_on_a_page_gives_the_same_verdict(graded):
    command = re.search(r"<code>jaxcrimes (grade .*?)</code>", graded.pages["edge"])[1]
    graded.terminal.run("author", "handout", "pack", "--out", "class/handout")
    folder = graded.terminal.folder / "class"
    (own,) = graded.terminal.json(*shlex.split(command), status=1, cwd=folder)["katas"]
    (verdict,) = graded.students["edge"]["katas"]
    assert own["score"] == verdict["score"]
    failed = [[c["key"] for c in v["checks"] if c["status"] == "failed"] for v in (own, verdict)]
    assert failed == [["values"], ["values"]]
    assert "right at the allowance" in str(own["checks"])
