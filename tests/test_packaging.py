import os
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile
from importlib import metadata
from pathlib import Path

import pytest
from support import COURSE

import jaxcrimes

ROOT = Path(__file__).parent.parent
needs_git = pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")


def git(folder, *words, at="2027-01-02T03:04:05Z"):
    own = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    own |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_COMMITTER_DATE": at}
    command = ["git", "-c", "user.name=A", "-c", "user.email=a@example.org", *map(str, words)]
    subprocess.run(command, cwd=folder, env=own, check=True, capture_output=True)


def build(folder, target="wheel"):
    command = [sys.executable, "-m", "hatchling", "build", "--clean", "-t", target]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return next((folder / "dist").glob("*.whl" if target == "wheel" else "*.tar.gz"))


def built_version(folder):
    return build(folder).name.split("-")[1]


@pytest.fixture
def repository(tmp_path):
    """This project's packaging around an empty package, in one commit."""
    folder = tmp_path / "repository"
    copied = ("pyproject.toml", ".ci/version.py", ".gitattributes", ".gitignore")
    empty = ("README.md", "CHANGELOG.md", "jaxcrimes/__init__.py", "katas/a", "docs/a")
    for name in (*copied, *empty):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes((ROOT / name).read_bytes() if name in copied else b"")
    # In an archive of this project, the time has been filled in.
    script = folder / ".ci/version.py"
    script.write_text(re.sub(r'(?<=ARCHIVED_AT = ")\d+', "$Format:%ct$", script.read_text()))
    git(folder, "init")
    git(folder, "add", ".")
    git(folder, "commit", "-m", "First")
    return folder


@needs_git
def test_the_version_rises_with_each_commit_whatever_its_date_and_after_a_squash(repository):
    assert built_version(repository) == "0.2.20270102030405"
    git(repository, "commit", "--allow-empty", "-m", "In the same second")
    assert built_version(repository) == "0.2.20270102030406"
    git(repository, "commit", "--allow-empty", "-m", "A slow clock", at="2020-01-01T00:00:00Z")
    assert built_version(repository) == "0.2.20270102030407"
    git(repository, "reset", "--soft", "HEAD~2")
    git(repository, "commit", "--amend", "-m", "Squashed", at="2027-01-03T01:00:00+01:00")
    assert built_version(repository) == "0.2.20270103000000"


@needs_git
def test_a_shallow_clone_an_archive_and_an_sdist_have_the_version_of_their_commit(repository):
    git(repository, "commit", "--allow-empty", "-m", "Second", at="2027-02-01T00:00:00Z")
    beside = repository.parent
    git(beside, "clone", "--depth=1", repository.as_uri(), "shallow")
    git(repository, "archive", "-o", beside / "archive.zip", "HEAD")
    shutil.unpack_archive(beside / "archive.zip", beside / "archive")
    shutil.unpack_archive(build(repository, "sdist"), beside)
    sdist = beside / "jaxcrimes-0.2.20270201000000"
    assert (sdist / "CHANGELOG.md").exists()
    for folder in (beside / "shallow", beside / "archive", sdist):
        assert built_version(folder) == "0.2.20270201000000", folder.name


@needs_git
def test_a_copy_without_history_builds_and_ignores_a_repository_around_it(repository):
    copy = shutil.copytree(repository, repository / "copy", ignore=shutil.ignore_patterns(".git"))
    assert built_version(copy) == "0.2.0"


def test_the_command_and_the_package_give_the_installed_version(terminal):
    done = terminal.run("--version", python=["-X", "importtime"])
    assert done.stdout.split()[-1] == jaxcrimes.__version__ == metadata.version("jaxcrimes")
    assert not re.search(r"\| +(jax|numpy)$", done.stderr, re.MULTILINE)


def test_a_package_that_was_copied_and_not_installed_says_that_its_version_is_unknown():
    command = [sys.executable, "-S", "-c", "import jaxcrimes; print(jaxcrimes.__version__)"]
    assert subprocess.check_output(command, cwd=ROOT, text=True) == "0+unknown\n"


def test_a_wheel_carries_the_course_and_the_site_and_works_from_any_folder(terminal, tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    installed = tmp_path / "site-packages"
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        names = wheel.namelist()
        wheel.extractall(installed)
    assert {name.split("/")[0].split("-")[0] for name in names} == {"jaxcrimes"}
    assert "jaxcrimes/_bundled/docs/conf.py" in names
    assert not [name for name in names if name.endswith(".pyc")]

    # A mark in the installed copy shows that it is read, and not the checkout.
    starter = installed / "jaxcrimes/_bundled/katas/03_loops/buggy.py"
    starter.write_text(starter.read_text() + "# installed\n")
    assert "Crime 3" in terminal.run("kata", "3", PYTHONPATH=str(installed)).stdout
    written = (terminal.work / "kata_03_loops.py").read_text()
    assert written == COURSE.kata("3").starter + "# installed\n"


def test_every_dependency_has_a_bound_and_the_katas_import_no_other():
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    assert [requirement for requirement in declared if ">=" not in requirement] == []
    provided = {"jaxcrimes", *sys.stdlib_module_names, *(r.partition(">")[0] for r in declared)}
    for kata in COURSE.katas:
        imported = re.findall(r"(?m)^(?:import|from) (\w+)", f"{kata.starter}\n{kata.solution}")
        optional = {re.match(r"\w+", requirement)[0] for requirement in kata.requirements}
        assert set(imported) <= provided | optional, kata.id
