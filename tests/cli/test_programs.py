"""`jaxcrimes run` takes what `python` takes, and the program cannot tell the two apart."""

import json
import py_compile
import signal
import subprocess
import sys
import zipfile

import pytest

ABOUT_ITSELF = """
import atexit, pickle, sys
class Mine: ...
atexit.register(print, "at exit")
print(sys.argv, sys.path[0], sys.orig_argv[1:], sorted(globals()), globals().get("__file__"))
print(__name__, __package__, __spec__ and __spec__.name, type(__loader__))
print(type(pickle.loads(pickle.dumps(Mine()))) is Mine, "click" in sys.modules)
sys.exit(3)
"""
REUSE = (
    "import jax\nkey = jax.random.key(0)\nprint(jax.random.normal(key) + jax.random.gumbel(key))\n"
)


def lay_out(folder, source):
    (folder / "app").mkdir()
    for name in ("job.py", "app/__main__.py", "app/job.py"):
        (folder / name).write_text(source)
    with zipfile.ZipFile(folder / "app.zip", "w") as archive:
        archive.writestr("__main__.py", source)
    py_compile.compile(folder / "job.py", folder / "compiled.pyc")


def assert_same_as_python(terminal, *words, typed=""):
    plain, ours = (
        subprocess.run(
            [sys.executable, *start, *words],
            cwd=terminal.folder,
            env=terminal.environment,
            input=typed,
            capture_output=True,
            text=True,
        )
        for start in ([], ["-m", "jaxcrimes", "run", "--deep"])
    )
    assert (ours.stderr, ours.stdout) == (plain.stderr, plain.stdout)
    assert ours.returncode == plain.returncode
    return ours


def notebook(*texts):
    cells = [{"cell_type": "code", "source": text.splitlines(keepends=True)} for text in texts]
    return json.dumps({"cells": [{"cell_type": "markdown", "source": "# Title"}, *cells]})


@pytest.mark.parametrize(
    "program",
    ["./job.py", "-m app.job", "-mapp", "app", "app.zip", "compiled.pyc", "-", "-c"],
)
def test_a_program_knows_itself_as_under_python(program, terminal):
    lay_out(terminal.folder, ABOUT_ITSELF)
    words = ["-c", ABOUT_ITSELF] if program == "-c" else program.split()
    if program == "-mapp":
        (terminal.folder / "app/__main__.py").write_text("import sys; sys.exit(len(sys.argv) - 2)")
    result = assert_same_as_python(
        terminal, *words, "--strict", "--", "-h", "-m", typed=ABOUT_ITSELF
    )
    assert result.returncode == 3


@pytest.mark.thorough
@pytest.mark.parametrize("program", ["-m app.job", "-m absent", "-m app.absent", "empty"])
def test_a_failure_reads_as_under_python(program, terminal):
    lay_out(terminal.folder, "1 / 0")
    (terminal.folder / "empty").mkdir()
    assert assert_same_as_python(terminal, *program.split()).returncode == 1


def test_ctrl_c_cleans_up_and_ends_the_process_by_its_signal(terminal):
    (terminal.folder / "job.py").write_text(
        "import atexit, signal\natexit.register(print, 'saved')\nsignal.raise_signal(2)\n"
    )
    result = assert_same_as_python(terminal, "job.py")
    assert (result.returncode, result.stdout) == (-signal.SIGINT, "saved\n")


@pytest.mark.thorough
def test_a_spawned_process_finds_the_programs_functions(terminal):
    lay_out(
        terminal.folder,
        "import multiprocessing\ndef double(x): return 2 * x\nif __name__ == '__main__':\n"
        "    with multiprocessing.get_context('spawn').Pool(1) as p: print(p.map(double, [4]))\n",
    )
    for words in (["job.py"], ["-m", "app.job"]):
        assert assert_same_as_python(terminal, *words).stdout == "[8]\n"


def test_a_program_has_its_own_modules_and_so_do_we(terminal):
    names = ["click", "filelock", "rich", "tomllib", "shlex"]
    for name in names:
        (terminal.folder / f"{name}.py").write_text(f"print('my {name}')")
    (terminal.folder / "job.py").write_text(f"import click\n{REUSE}import {', '.join(names)}")
    result = terminal.run("run", "--deep", "job.py")
    assert [line[3:] for line in result.stdout.splitlines() if line.startswith("my ")] == names
    assert "job.py:4" in result.stderr


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("program", "place"),
    [("-m app.job", "app/job.py:3"), ("app.zip", "app.zip/__main__.py:3"), ("-", "<stdin>:3")],
)
def test_a_finding_shows_its_line_wherever_the_source_is(program, place, terminal):
    lay_out(terminal.folder, REUSE)
    with (terminal.folder / "job.py").open() as source:
        errors = terminal.run("run", "--deep", *program.split(), stdin=source).stderr
    assert f"{place}\n   3 | print(jax.random.normal(key)" in errors


def test_a_notebook_runs_without_ipython(terminal):
    (terminal.folder / "study").mkdir()
    (terminal.folder / "study/a.ipynb").write_text(
        notebook(
            "from __future__ import annotations\n%matplotlib inline\n!echo hi\n%env MODE=fast",
            "%%writefile helper.py\nSIZE = 2\n",
            "%%time\nimport asyncio, helper, os\n%time size: Later = helper.SIZE\nsize;",
            "%%bash\nls",
            "await asyncio.sleep(0)\nsize, os.environ['MODE']",
            "\n1 / 0",
        )
    )
    result = terminal.run("run", "study/a.ipynb", status=1)
    assert result.stdout == "(2, 'fast')\n"
    assert "`%matplotlib` in cell 1, `!echo` in cell 1, `%%bash` in cell 4." in result.stderr
    assert 'a.ipynb", line 14, in <module>\n    1 / 0\n' in result.stderr
    assert result.stderr.endswith("line 14 is line 2 of cell 6.\n")


@pytest.mark.thorough
def test_a_notebook_is_judged_as_a_whole(terminal):
    (terminal.folder / "a.ipynb").write_text(
        notebook(
            "import jax\nkey, other = jax.random.split(jax.random.key(0))",
            "first = jax.random.normal(key)",
            "second = jax.random.normal(key)",
            "assert first == second",
            "start = jax.random.normal(other, (2,))\nstart.at[0].set(1)",
            "\nstart + jax.random.gumbel(other)",
            "def broken(:",
        )
    )
    errors = terminal.run("run", "--deep", "--report", "r.json", "a.ipynb", status=1).stderr
    (finding,) = json.loads((terminal.folder / "r.json").read_text())["findings"]
    assert (finding["crime"], finding["line"]) == ("key-reuse", 9)
    assert finding["message"].endswith("line 9 is line 2 of cell 6, line 6 is line 1 of cell 5.")
    assert 'File "<cell 7>", line 1\n    def broken(:' in errors


def test_what_cannot_be_run_is_refused(terminal):
    (terminal.folder / "a.ipynb").write_text("{")
    assert "is not a Jupyter notebook" in terminal.run("run", "a.ipynb", status=2).stderr
    assert "Nothing follows `-m`" in terminal.run("run", "-m", status=2).stderr
