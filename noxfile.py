import json
import os
from pathlib import Path

import nox
from nox.command import CommandFailed
from packaging.version import Version

nox.needs_version = ">=2025.2.9"
nox.options.sessions = ["tests", "lint", "types"]
nox.options.reuse_venv = "yes"
nox.options.default_venv_backend = "uv|virtualenv"
# uv installs no bytecode, so with this set each of the tests' processes would compile JAX again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

PROJECT = nox.project.load_toml("pyproject.toml")
PYTEST = ("pytest", "--numprocesses=auto", "--maxprocesses=4", "--dist=worksteal")
OLDEST_JAX = "0.10.0"
# Every pair, the assertion combinations and the field cases.
SHORT_SET = (
    "tests/grading/test_katas.py",
    "tests/assertion/test_combinations.py",
    "tests/diagnosis/test_field.py",
    *("-m", "", "-k", "not an_attempt_gets and not without_private_jax"),
)
# The rows of the matrix that need an environment of their own.
OWN_SESSIONS = {"colab": "colab", "python3.14": "newest_python"}
COLAB = {
    "jax": "0.11.1",
    "jaxlib": "0.11.1",
    "numpy": "2.1.3",
    "ipython": "7.34.0",
    "ipykernel": "6.17.1",
    "rich": "13.9.4",
    "sphinx": "8.2.3",
    "docutils": "0.21.2",
    "psutil": "5.9.5",
    "pytest": "8.4.2",
}


def group(*names: str) -> tuple[str, ...]:
    return nox.project.dependency_groups(PROJECT, *names)


def pip_json(session: nox.Session, *words: str) -> str:
    return str(session.run_install("python", "-m", "pip", *words, silent=True, stderr=None))


def check_style(session: nox.Session) -> None:
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")
    session.run("lint-imports", env={"PYTHONPATH": str(Path.cwd())}, silent=True)


@nox.session
def quick(session: nox.Session) -> None:
    """Before a commit: lint, and as many tests from every area as fit in a minute."""
    session.install("-e", ".", *group("test", "lint"))
    check_style(session)
    session.run(*PYTEST, "-q", "-p", "quick", *session.posargs, env={"PYTHONPATH": "tests"})


@nox.session
def tests(session: nox.Session) -> None:
    """Run the tests, on the newest JAX that this Python can have. Arguments go to pytest."""
    session.install("--upgrade", "-e", ".", "jax", "jaxlib", *group("test"))
    session.run("python", "-c", "import jax; print('JAX', jax.__version__)")
    session.run(*PYTEST, *session.posargs)


@nox.session
def lint(session: nox.Session) -> None:
    """Check style and the direction of imports."""
    session.install(*group("lint"))
    check_style(session)


@nox.session
def types(session: nox.Session) -> None:
    """Check the source's types."""
    session.install("-e", ".", *group("types"))
    session.run("mypy")


@nox.session
def docs(session: nox.Session) -> None:
    """Build the site into build/site. A warning, or an example that does not run, fails it."""
    session.install("-e", ".")
    session.run("jaxcrimes", "docs", "--strict", "--out", "build/site")


@nox.session
def readme(session: nox.Session) -> None:
    """Write the README's screens again."""
    session.install("-e", ".")
    session.run("python", "tests/readme.py")


@nox.session(python="3.13", reuse_venv=False)
def matrix(session: nox.Session) -> None:
    """Run the short set on the oldest JAX, the last of each minor line, Colab's, and Python 3.14.

    After --, name some rows (a version, `newest`, `colab` or `python3.14`), and then any options
    for pytest.
    """
    first_option = next((i for i, word in enumerate(session.posargs) if word[0] == "-"), None)
    rows = session.posargs[:first_option]
    options = session.posargs[len(rows) :]
    session.install("pip>=25.1")
    # A line that needs a later Python then fails to install, and is not passed over in silence.
    index = pip_json(session, "index", "versions", "jax", "--json", "--ignore-requires-python")
    releases = sorted(map(Version, json.loads(index)["versions"]))
    lines = {v.release[:2]: str(v) for v in releases if v >= Version(OLDEST_JAX)}
    rows = [str(releases[-1]) if row == "newest" else row for row in rows]
    rows = rows or list(dict.fromkeys([OLDEST_JAX, *lines.values(), *OWN_SESSIONS]))
    session.log(f"Rows: {', '.join(rows)}")
    for row in [row for row in rows if row in OWN_SESSIONS]:
        rows.remove(row)
        session.notify(OWN_SESSIONS[row], options)
    failed = []
    for version in rows:
        try:
            session.install("--upgrade", "-e", ".", f"jax=={version}", *group("test"))
            session.run(*PYTEST, *SHORT_SET, *options)
        except CommandFailed:
            failed.append(version)
    if failed:
        session.error(f"Failed on JAX {', '.join(failed)}")


@nox.session(python="3.13", reuse_venv=False)
def colab(session: nox.Session) -> None:
    """The matrix's row for Colab: pip changes none of its packages, and the magics work."""
    pins = [f"{name}=={version}" for name, version in COLAB.items()]
    session.install("pip", *pins)
    session.run_install("python", "-m", "pip", "install", "--quiet", "-e", ".")
    listed = json.loads(pip_json(session, "list", "--format=json"))
    installed = {package["name"].lower(): package["version"] for package in listed}
    if changed := [name for name, version in COLAB.items() if installed.get(name) != version]:
        session.error(f"Installing jaxcrimes changed Colab's {', '.join(changed)}")
    session.install(*pins, *group("test"))
    session.run(*PYTEST, "tests/integrations", *SHORT_SET, *session.posargs)


@nox.session(python="3.14", reuse_venv=False)
def newest_python(session: nox.Session) -> None:
    """The matrix's row for Python 3.14. Diagnosis reads bytecode, which each Python changes."""
    session.install("-e", ".", *group("test"))
    running = ("tests/diagnosis/test_run.py", "tests/cli/test_programs.py", "tests/integrations")
    session.run(*PYTEST, *running, *SHORT_SET, *session.posargs)


@nox.session(python="3.11", venv_backend="uv", reuse_venv=False)
def lowest(session: nox.Session) -> None:
    """Try the lowest version of each dependency that pyproject.toml allows. It needs uv."""
    session.install("--resolution=lowest-direct", "-e", ".", *PROJECT["project"]["dependencies"])
    session.install("pytest", "pytest-xdist")
    session.run("jaxcrimes", "docs", "--strict", "--out", session.create_tmp())
    session.run(*PYTEST, *(session.posargs or ["tests/cli", "tests/classroom"]))


@nox.session
def bench(session: nox.Session) -> None:
    """Run the benchmarks, or those named after --."""
    session.install("-e", ".", *group("bench"))
    folder = Path("tests/benchmarks")
    named = [folder / f"bench_{name}.py" for name in session.posargs]
    for script in named or sorted(folder.glob("bench_*.py")):
        session.run("python", str(script))
