"""Unpacks the autograder into a scratch root, and runs its two scripts as Gradescope would."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from importlib.metadata import packages_distributions, requires, version
from pathlib import Path

import pytest
from classroom.downloads import FILE, RIGHT, STARTER, WRONG, require_sandbox, write_files, zipped
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from support import Terminal

from jaxcrimes.authoring import start_pack
from jaxcrimes.classroom.gradescope import Settings
from jaxcrimes.records import from_json

# The packages come from this environment, so that pip has nothing to download.
ENVIRONMENT = {
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.defpath}",
    "PYTHONPATH": sysconfig.get_path("purelib"),
    "PIP_NO_INDEX": "1",
}
SNOOP = """
import os
root = {root!r}
print(os.getuid() == 0, [n for n in ("source", "results") if os.access(f"{{root}}/{{n}}", os.R_OK)])
"""


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    terminal = Terminal(tmp_path_factory.mktemp("instructor"))
    settings = start_pack(terminal.folder / "week1").folder / "course.toml"
    settings.write_text(f'requirements = ["packaging>=20"]\n{settings.read_text()}')
    flags = "--course", "week1", "--minutes", "40", "--weights", "jit=1,values=3"
    with next(settings.parent.glob("*/kata.toml")).open("a") as kata:
        kata.write('\n[[written]]\nname = "proof"\ntitle = "Why"\npoints = 4\n')
    said = terminal.run("class", "gradescope", "--out", "autograder.zip", *flags).stdout
    assert "worth 10 points" in " ".join(said.split())
    assert "Why (kata 2), worth 4" in said
    return terminal.folder / "autograder.zip"


@pytest.fixture(scope="module")
def root(built, tmp_path_factory):
    require_sandbox()
    return set_up(built, tmp_path_factory.mktemp("autograder"))


def set_up(built, root):
    root.chmod(0o755)
    shutil.unpack_archive(built, root / "source")
    shutil.copy(root / "source/run_autograder", root)
    (root / "run_autograder").chmod(0o755)
    setup = subprocess.run(
        ["bash", root / "source/setup.sh"], env=ENVIRONMENT, capture_output=True, text=True
    )
    assert setup.returncode == 0, setup.stdout + setup.stderr
    return root


def submit(root, files, wrapper=(), **environment):
    shutil.rmtree(root / "submission", ignore_errors=True)
    write_files(root / "submission", files)
    subprocess.run([*wrapper, root / "run_autograder"], env=ENVIRONMENT | environment, check=True)
    return json.loads((root / "results/results.json").read_text())


def test_the_zip_has_its_scripts_and_pins_and_no_answer(built):
    with zipfile.ZipFile(built) as archive:
        assert archive.getinfo("run_autograder").external_attr >> 16 & 0o111 == 0o111
        pins = {f"{name}=={version(name)}" for name in ("jax", "packaging")}
        assert {*pins, "packaging>=20"} <= set(archive.read("requirements.txt").decode().split())
        assert "pack/02_parcel_price/spec.py" in archive.namelist()
        answers = [name for name in archive.namelist() if "fixed" in name or "attempts" in name]
        assert {name.rpartition("/")[2] for name in answers} == {"fixed-cost.json"}


def test_the_pins_bring_in_all_that_the_autograder_imports(built):
    with zipfile.ZipFile(built) as archive:
        pending = [
            line.partition("==")[0]
            for line in archive.read("requirements.txt").decode().split()
            if "==" in line
        ]
    installed = set()
    while pending:
        installed.add(name := canonicalize_name(pending.pop()))
        needed = map(Requirement, requires(name) or ())
        pending += {canonicalize_name(r.name) for r in needed if not r.marker} - installed
    program = (
        "import sys; before = set(sys.modules)\n"
        "import jaxcrimes.classroom.gradescope._run, jaxcrimes.source as source\n"
        "source.decode(bytes([233])); print(*set(sys.modules) - before)"
    )
    modules = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    owners = packages_distributions()
    used = {canonicalize_name(name) for module in modules for name in owners.get(module, ())}
    assert {"rich"} <= used - {"jaxcrimes"} <= installed


def test_another_file_is_not_overwritten(terminal):
    write_files(terminal.folder, {"class.zip": (download := zipped({"a.py": ""}))})
    errors = terminal.run("class", "gradescope", "--out", "class.zip", status=1).stderr
    assert "is not an autograder" in errors
    assert (terminal.folder / "class.zip").read_bytes() == download


@pytest.mark.thorough
def test_a_starter_gets_its_crime_as_plain_text(root):
    results = submit(root, {"work.zip": zipped({FILE: SNOOP.format(root=str(root)) + STARTER})})
    (test,) = results["tests"]
    assert (results["score"], test["score"], test["max_score"]) == (0, 0, 10)
    assert (test["number"], test["status"], test["output_format"]) == ("2", "failed", "text")
    assert "Crime 2" in test["output"]
    assert "False []" in test["output"]


def test_weights_give_partial_credit_and_the_command_names_the_handout(root):
    results = submit(root, {FILE: WRONG})
    assert results["score"] == results["tests"][0]["score"] == 2.5
    assert "--course handout" in results["tests"][0]["output"]


def test_the_budget_follows_the_minutes_and_the_cpus(built):
    with zipfile.ZipFile(built) as archive:
        settings = from_json(Settings, json.loads(archive.read("autograder.json")))
    assert (settings.run_seconds, settings.answer_seconds) == (40 * 60 - 30, 60)


def test_without_bubblewrap_an_answer_runs_as_a_user_who_cannot_read_the_source(root):
    # The same files, but with no bubblewrap, and with a way to them that is open to every user.
    program = shutil.which("bwrap")
    wrapper = [program, "--cap-add", "ALL", "--dev-bind", "/", "/", "--bind", os.devnull, program]
    needed = [root, Path(sys.prefix), Path(sys.base_prefix)]
    closed = {p for path in needed for p in path.parents if not p.stat().st_mode & 0o001}
    wrapper += [word for path in sorted(closed) for word in ("--tmpfs", path)]
    for path in needed:
        wrapper += [word for parent in path.parents[-2::-1] for word in ("--dir", parent)]
        wrapper += ["--bind", path, path]
    if os.getuid() or subprocess.run([*wrapper, "true"]).returncode:
        pytest.skip("only root can become another user")
    results = submit(root, {FILE: SNOOP.format(root=str(root)) + RIGHT}, wrapper)
    (test,) = results["tests"]
    assert (results["score"], test["status"]) == (10, "passed")
    assert "False []" in test["output"]


def test_running_out_of_memory_is_a_verdict(root):
    results = submit(root, {FILE: "heap = [b'x' * 10**8 for _ in range(99)]"})
    assert "memory" in results["tests"][0]["output"]


def test_an_empty_submission_is_told_so(root):
    results = submit(root, {".DS_Store": ""})
    assert results["score"] == 0
    assert "Nothing was handed in" in results["output"]


def test_a_written_part_is_left_to_the_marker_and_the_student_hears_if_it_was_found(root):
    assert "No file has the line `BEGIN ANSWER proof`" in submit(root, {"a.md": "So."})["output"]
    results = submit(root, {"a.md": "BEGIN ANSWER proof\nSo.\nEND ANSWER proof"})
    assert "not in this score. Your answer is in a.md." in results["output"]
    assert [test["max_score"] for test in results["tests"]] == [10]


@pytest.mark.parametrize("broken", ["jax.py", "psutil.py"])
def test_a_broken_grader_still_writes_results_and_says_so(broken, root, tmp_path):
    write_files(tmp_path, {broken: "raise ImportError('broken')"})
    path = f"{tmp_path}{os.pathsep}{ENVIRONMENT['PYTHONPATH']}"
    results = submit(root, {FILE: RIGHT}, PYTHONPATH=path)
    assert "NOT GRADED" in results["output"]
    assert not [part for part in [results, *results["tests"]] if "score" in part]
