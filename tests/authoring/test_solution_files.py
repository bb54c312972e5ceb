"""What `author add` makes of a file, short of grading anything."""

import json
import re
import textwrap

import pytest
from support import LQR, eventually

from jaxcrimes.authoring import add_problem, start_pack
from jaxcrimes.classroom.intake import OnDisk, find_answer, unpack
from jaxcrimes.course import find_written, load_course, pieces_of
from jaxcrimes.errors import UserError
from jaxcrimes.study import Study
from jaxcrimes.study._watch import Watch

TOP = "import jax.numpy as jnp\nfrom jaxcrimes.course import cases\n\n"
CASES = "\n\n@cases(f, points=2)\ndef ordinary(rng, size):\n    return rng.normal(size=size)\n"
F = "def f(x):\n    return SECRET * x  # SOLUTION\n"


def cell(kind, source, **more):
    return {"cell_type": kind, "source": source.splitlines(True), "metadata": {}} | more


def nbgrader(**settings):
    return {"metadata": {"nbgrader": settings}}


@pytest.fixture
def add(tmp_path):
    """Adds a script's text, or a notebook's cells, and gives the katas."""

    def add(solution, file="hw", **options):
        path = tmp_path / (f"{file}.py" if isinstance(solution, str) else f"{file}.ipynb")
        path.write_text(solution if isinstance(solution, str) else json.dumps({"cells": solution}))
        return add_problem(tmp_path / "pack", path, **options).katas

    return add


def given_out(kata):
    notebook = (kata.folder / "buggy.ipynb").read_text()
    return "\n".join([kata.starter, kata.brief, kata.title, notebook])


@pytest.mark.parametrize(
    ("body", "left"),
    [
        ("### BEGIN SOLUTION\nreturn SECRET\n### END SOLUTION", "raise NotImplementedError"),
        ("#begin solution\nreturn SECRET\n#End Solution", "raise NotImplementedError"),
        ("# --- BEGIN_SOLUTION ---\nreturn SECRET  # END SOLUTION", "raise NotImplementedError"),
        (
            "### BEGIN SOLUTION: use SECRET\n# SECRET\ny = SECRET\n### END SOLUTION\nreturn y",
            "Error\n    return y",
        ),
        ("y, z = SECRET, 1  # SOLUTION\nreturn y", "y, z = ...\n    return y"),
        ("# Begin solution (a)\nreturn SECRET\n# End solution (a)", "raise NotImplementedError"),
        ("return SECRET #SOLUTION", "return ..."),
        ("return SECRET  # solution", "return ..."),
        ("y = jnp.add(\n    SECRET,\n    x,\n)  # SOLUTION\nreturn y", "y = ...\n    return y"),
        ("y = jnp.add(  # SOLUTION\n    SECRET, x)\nreturn y", "y = ...\n    return y"),
        ("for _ in range(SECRET):  # SOLUTION\n    x += SECRET\nreturn x", "...\n    return x"),
        ("y = SECRET  # SOLUTION NO PROMPT\nreturn x", "(x):\n    return x"),
        (
            '# BEGIN SOLUTION NO PROMPT\ny = SECRET\n# END SOLUTION\n""" # BEGIN PROMPT\n'
            'y = x ** ...\n"""; # END PROMPT\nreturn y',
            "(x):\n    y = x ** ...\n    return y",
        ),
        ("print(SECRET)  # IGNORE\nreturn x  # SOLUTION", "(x):\n    return ..."),
    ],
)
def test_a_marked_solution_is_taken_out(add, body, left):
    (kata,) = add(f"{TOP}def f(x):\n{textwrap.indent(body, '    ')}{CASES}")
    assert left in kata.starter
    assert not re.search("SECRET|SOLUTION|PROMPT|cases|rng", given_out(kata))
    assert "SECRET" in (kata.folder / "model_answer.py").read_text()


def test_a_function_inside_the_markers_leaves_only_its_signature(add):
    helper = "def g(x):\n    return SECRET\n\n# On SECRET\n\n"
    function = '@jax.jit\ndef f(x: float, n=2):\n    """SECRET"""\n    return g(x)\n'
    (kata,) = add(f"{TOP}### BEGIN SOLUTION\n{helper}{function}### END SOLUTION{CASES}")
    assert "def f(x: float, n=2):\n    # YOUR CODE HERE\n    raise Not" in kata.starter
    assert not re.search("SECRET|def g|jit\n", given_out(kata))


@pytest.mark.parametrize(
    "hidden",
    [
        "### BEGIN HIDDEN TESTS\n@cases(f, points=1)\n{}### END HIDDEN TESTS\n",
        "# HIDDEN\n@cases(f, points=1)\n{}",
        "# On SECRET\n@cases(f, points=1, hidden=True)\n{}",
    ],
)
def test_hidden_cases(add, hidden):
    draw = "def SECRET(rng):\n    return 0.0\n"
    (kata,) = add(f"{TOP}{F}\n{hidden.format(draw)}{CASES}")
    assert [(g.points, g.is_hidden) for g in kata.groups] == [(1, True), (2, False)]
    assert kata.points == 3
    assert "SECRET" not in given_out(kata)


def test_a_notebook_for_nbgrader(add):
    output = {"outputs": [{"output_type": "stream", "text": "SECRET"}]}
    rubric = "=== BEGIN MARK SCHEME ===\nOne for the SECRET axes.\n=== END MARK SCHEME ==="
    images = {"attachments": {name: {"image/png": name} for name in ("given", "SECRET")}}
    (kata,) = add(
        [
            cell("markdown", "# Squares\n![](attachment:given)", **images),
            cell("code", f"%pip install jax\n{TOP}", **output),
            cell("code", "%%bash\nls -l ("),
            cell("code", "def f(x):\n    return SECRET", **nbgrader(solution=True)),
            cell("code", CASES),
            cell("markdown", "## Why?"),
            cell("markdown", "SECRET, since", **nbgrader(solution=True, grade=True, points=4)),
            cell("markdown", f"## Draw it\n{rubric}", **nbgrader(task=True, points=1)),
        ]
    )
    assert "SECRET" not in given_out(kata)
    assert [(w.name, w.title, w.points, w.rubric) for w in kata.written] == [
        ("why", "Why?", 4, "Model answer:\nSECRET, since"),
        ("draw_it", "Draw it", 1, "One for the SECRET axes."),
    ]
    notebook = (kata.folder / "buggy.ipynb").read_text()
    assert "%pip install jax" in notebook
    assert "%pip" not in kata.starter
    assert json.loads(notebook)["cells"][0]["attachments"] == {"given": {"image/png": "given"}}
    for text in (notebook, kata.starter):
        assert [find_written(part, pieces_of(text)).pieces for part in kata.written] == [(), ()]


def test_a_notebook_for_otter(add):
    def question(settings, prose, *cells):
        solution = [cell("raw", "# BEGIN SOLUTION"), *cells, cell("raw", "# END SOLUTION")]
        begin = cell("markdown", f"```otter\n# BEGIN QUESTION\n{settings}\n```")
        return [begin, cell("markdown", prose), *solution, cell("raw", "# END QUESTION")]

    plot = cell("code", "figure = 1\nplot(SECRET)  # SOLUTION")
    (kata,) = add(
        [
            cell("raw", "# ASSIGNMENT CONFIG\nseed: SECRET"),
            cell("code", TOP),
            cell("code", "## Ignore ##\nprint('SECRET')"),
            *question("name: q1", "Write `f`.", cell("code", F)),
            cell("raw", "# BEGIN TESTS"),
            cell("code", CASES),
            cell("code", "# HIDDEN\nassert f(1) == SECRET"),
            cell("raw", "# END TESTS"),
            *question("name: q2\nmanual: true\npoints: 2", "## Why", cell("markdown", "SECRET")),
            *question("name: q3\nmanual: true", "## Plot", plot),
            cell("markdown", "**Question 4 (1.5 points).** And now?"),
            cell("markdown", "**SOLUTION:** It is\nSECRET."),
        ]
    )
    assert not re.search("SECRET|otter|manual", given_out(kata))
    assert "Write `f`." in kata.brief
    assert [(w.name, w.points) for w in kata.written] == [
        ("why", 2),
        ("plot", 1),
        ("question_4", 1.5),
    ]
    assert re.search("BEGIN ANSWER plot.*figure = 1.*END ANSWER plot", kata.starter, re.DOTALL)


@pytest.mark.parametrize(
    "question",
    [
        "## Fit (2 points)\nDraw a grid, 100 points wide (50 points apart).",
        "## Fit - 2 marks",
        "**Fit [2 pts]** Draw it.",
        "## Fit\n(2,0 points, marked by hand)",
    ],
)
def test_how_points_are_written(add, question):
    answer = cell("markdown", f"{question}\n\nBEGIN SOLUTION\nSo.\nEND SOLUTION")
    (kata,) = add([cell("code", F + CASES), answer])
    assert [(part.title, part.points) for part in kata.written] == [("Fit", 2)]


def test_a_script_in_cells(add):
    prose = "# %% [markdown]\n# # Title\n# $\\nabla f$\n\n# %%\n"
    question = '\n# %% [markdown]\n"""\n## Proof [2 pts]\nBEGIN SOLUTION\nSECRET\nEND SOLUTION\n"""'
    (kata,) = add(f"#!/usr/bin/env python\n{prose}{TOP}# %%\n{F}{CASES}{question}")
    cells = json.loads((kata.folder / "buggy.ipynb").read_text())["cells"]
    assert "".join(cells[0]["source"]) == "# Title\n$\\nabla f$"
    assert not re.search("SECRET|%%|usr", given_out(kata))
    assert (kata.title, kata.written[0].title, kata.written[0].points) == ("Title", "Proof", 2)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_windows(encoding, tmp_path):
    (tmp_path / "lqr.py").write_bytes(LQR.replace("\n", "\r\n").encode(encoding))
    (clean := tmp_path / "lqr_solution.py").write_text(LQR)
    packs = [add_problem(tmp_path / path.stem, path) for path in (clean, tmp_path / "lqr.py")]
    one, other = ([(k.fingerprint, k.starter, k.written) for k in added.katas] for added in packs)
    assert one == other


def test_the_oracle_has_what_its_function_needs_and_no_more(add):
    needed = [
        "dt = 0.1",
        "A = np.eye(2)",
        "A[0, 1] = dt",
        "class State: ...",
        "register(State)",
        "@jax.custom_jvp\ndef g(x):\n    return x",
        "@g.defjvp\ndef rule(x, t):\n    return x, t",
    ]
    unneeded = ["import matplotlib.pyplot as plt", "plt.plot(A)", "for i in range(9): train()"]
    body = "    h = lambda A: [i for i in A]\n    return State(g(A), h)  # SOLUTION\n"
    (kata,) = add("\n".join([TOP, *needed, *unneeded, f"def f(x, dt=dt):\n{body}", CASES]))
    model = (kata.folder / "model_answer.py").read_text()
    assert [code for code in needed + unneeded if code in model] == needed


@pytest.mark.parametrize(
    ("solution", "line", "said"),
    [
        ("def f(x):\n    ### BEGIN SOLUTION\n    return x" + CASES, 2, "`### END SOLUTION` below"),
        ("def f(x):\n    return x\n    ### END SOLUTION" + CASES, 3, "ends nothing"),
        ("def f(x):\n    # BEGIN SOLUTON\n    return x" + CASES, 2, "meant `# BEGIN SOLUTION`"),
        ("def f(x):\n    # SOLUTION START\n    return x" + CASES, 2, "meant `# BEGIN SOLUTION`"),
        ("def f(x):\n    return x  # SOLUTOIN" + CASES, 2, "meant `# SOLUTION`"),
        ("def f(x):\n    # SOLUTION\n    return x" + CASES, 2, "not at the end of a line"),
        ("def f(x):\n    return x" + CASES, 1, "would be given away"),
        ("def f(x):\n    return (x" + CASES, 2, "'(' was never closed"),
        ("def f(x):\n    return x  # SOLUTION NO PROMPT" + CASES, 1, "leave each block with one"),
        (F, 1, "write `@cases(f, points=2)`"),
        (F + CASES + "def g(x):\n    return x  # SOLUTION", 8, "`g` has a solution, and no cases"),
        (F + F + CASES, 7, "`f` is defined twice"),
        (F + CASES.replace("(f,", "(ff,"), 5, "Did you mean `f`?"),
        (F + CASES.replace("f, ", ""), 5, "Name the function"),
        (F + CASES.replace(", points=2", ""), 5, "as in `points=2`"),
        (F + CASES.replace("points", "point"), 5, "Did you mean `points`?"),
        (F + CASES.replace("=2", "=-1"), 5, "a number, 0 or more"),
        (F + CASES.replace("=2", "=0"), 1, "worth nothing"),
        (F + CASES.replace("=2", "=2, hidden=True"), 1, "All the cases of `f` are hidden"),
        (F + CASES.replace("(rng, size)", "()"), 5, "def ordinary(rng, size)"),
        (F + CASES + CASES, 10, "two groups of cases called"),
        (F.replace("(x)", "(x, y, z)") + CASES.replace("size)\n", "size), 1\n"), 7, "of: x, y, z"),
        (F + CASES + "\n# BEGIN SOLUTION\n# Because.\n# END SOLUTION", 10, "(3 points)`"),
        (F + CASES + "\n# ## Plot it (2 points)\n", 9, "BEGIN MARK SCHEME"),
        ("# ## One (3 points)\n\n" + F + CASES, 1, "its parts give 2"),
        (
            F.replace("SECRET", "g(x)")
            + CASES
            + (F + CASES).replace("f(", "g(").replace("(f", "(g"),
            1,
            "Move `g` above",
        ),
    ],
)
def test_a_mistake_gets_its_line_and_what_to_write(add, solution, line, said, tmp_path):
    with pytest.raises(UserError, match=rf"(?s)hw\.py, line {line}: .*{re.escape(said)}"):
        add(solution)
    assert not (tmp_path / "pack").exists()


def test_what_grading_ignores_is_pointed_out(tmp_path):
    tests = "### BEGIN HIDDEN TESTS\nassert f(0) == 0\n### END HIDDEN TESTS\n"
    (path := tmp_path / "hw.py").write_text(f"jax.config.update('a', 1)\n{F}{tests}{CASES}")
    added = add_problem(tmp_path / "pack", path)
    assert [re.findall(r"line \d", text) for text in added.solution.warnings] == [
        ["line 5"],
        ["line 1"],
    ]
    assert "config" in added.katas[0].starter
    assert "config" not in added.katas[0].solution


def test_a_mistake_in_a_notebook_gets_its_cell(add):
    with pytest.raises(UserError, match=r"hw\.ipynb, cell 2, line 2: `END SOLUTION` ends nothing"):
        add([cell("markdown", "Hello"), cell("code", "x = 1\n### END SOLUTION")])
    with pytest.raises(UserError, match="is damaged"):
        add([cell("code", "x = 1", metadata={"nbgrader": 1}), None])


def test_running_again_keeps_what_was_written_by_hand(add, tmp_path):
    text, pack = LQR, tmp_path / "pack"
    _, rollout, riccati, _ = add(text)
    edits = {
        pack / "course.toml": ("katas", 'version = "autumn"  # mine\nkatas'),
        rollout.folder / "kata.toml": ("\n\n[grading]", '\nhints = ["Mine"]  # why\n\n[grading]'),
        rollout.folder / "lesson.md": ("`starters`.\n", "`starters`.\n\n## Afterwards\nMine\n"),
        rollout.folder / "buggy.py": ("Use `jax.lax.scan`", "Mine"),
        riccati.folder / "lesson.md": ("Start from", "Mine"),
    }
    for path, edit in edits.items():
        path.write_text(path.read_text().replace(*edit))
    (rollout.folder / "notes.txt").write_text("Mine")
    text = text.replace("rollout, points=2", "rollout, points=4").replace("Use `", "Write a `")
    text = text.replace("riccati", "gains").replace("A vanishing", "No")
    katas = add(text)
    assert [(k.id, k.function) for k in katas] == [
        ("1", "step"),
        ("2", "rollout"),
        ("5", "gains"),
        ("4", "total_cost"),
    ]
    assert (katas[1].points, katas[1].hints, katas[1].afterword) == (5, ("Mine",), "Mine")
    assert "Write a `jax.lax.scan`" in katas[1].starter
    assert (katas[3].written[0].name, katas[3].written[0].title) == (
        "a_vanishing_gradient",
        "No gradient",
    )
    assert "# mine" in (pack / "course.toml").read_text()
    kept = [
        "02_rollout/notes.txt",
        ".backups/02_rollout/buggy.1.py",
        ".backups/03_riccati.1/lesson.md",
    ]
    assert all("Mine" in (pack / name).read_text() for name in kept)

    def everything():
        return {path: path.read_bytes() for path in pack.rglob("*") if path.is_file()}

    before = everything()
    add(text)
    assert everything() == before


def test_a_problem_joins_a_pack_that_has_katas(add, tmp_path):
    start_pack(tmp_path / "pack")
    assert [kata.id for kata in add(LQR)] == ["3", "4", "5", "6"]
    assert load_course(tmp_path / "pack").katas[0].function == "parcel_price"


@pytest.mark.parametrize("name", ["hw.py", "kata_1.py", "step.py", "ada.py"])
def test_one_file_answers_every_part_whatever_it_is_called(add, name, tmp_path):
    katas = add(LQR)
    (path := tmp_path / name).write_text(katas[0].starter)
    assert load_course(tmp_path / "pack").katas_for_file(path) == list(katas)
    (folder := tmp_path / "unpacked").mkdir()
    hand_in = unpack([(name, OnDisk(path))], folder, None)
    assert [find_answer(kata, hand_in, katas).path for kata in katas] == [name] * 4


@pytest.mark.thorough
def test_a_save_of_a_shared_file_stays_with_the_part_that_is_watched(add, tmp_path, grader):
    add(LQR)
    study = Study(course := load_course(tmp_path / "pack"), tmp_path, print)
    watch = Watch(study, grader, second := course.katas[1], follow=True)
    study.workspace.file_for(second).write_text(second.solution)
    eventually(watch.wait_briefly)
    assert watch.kata == second and watch.verdict.passed


def test_a_reworded_brief_changes_no_verdict(add):
    before = add(LQR)[0].version
    assert add(LQR.replace("# ## A rollout", "# ## Roll\n#\n# More."))[0].version == before
    assert add(LQR.replace("A @ x + B @ u", "B @ u + A @ x"))[0].version != before


def test_problems_are_told_apart(add, tmp_path):
    assert add(F + CASES, "Week 1 solutions")[0].file == "week_1.py"
    with pytest.raises(UserError, match="add `--name week_1`"):
        add(F + CASES, "copy")
    assert add(F + CASES, "copy", name="week_1")[0].id == "1"
    assert add(F + CASES, "other", name="week_2")[0].id == "2"
    other = "# # Random\n\n" + (F + CASES).replace("f(", "g(").replace("(f", "(g")
    assert add(other, "solution")[0].file == "hw_random.py"
    course = load_course(tmp_path / "pack")
    assert [kata.earlier for kata in course.katas] == [(), (), ()]
    (answer := tmp_path / "week_2.ipynb").write_text(json.dumps({"cells": [cell("code", F)]}))
    assert [kata.id for kata in course.katas_for_file(answer)] == ["2"]
