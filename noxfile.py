from pathlib import Path

import nox

nox.needs_version = ">=2025.2.9"
nox.options.sessions = ["tests", "lint", "types"]
nox.options.reuse_venv = "yes"

PROJECT = nox.project.load_toml("pyproject.toml")


def install(session: nox.Session, *groups: str) -> None:
    session.install("-e", ".", *nox.project.dependency_groups(PROJECT, *groups))


@nox.session
def tests(session: nox.Session) -> None:
    """Run the tests. Arguments after -- go to pytest."""
    install(session, "test")
    session.run("pytest", "--numprocesses=auto", "--maxprocesses=4", *session.posargs)


@nox.session
def lint(session: nox.Session) -> None:
    """Check style and the direction of imports."""
    session.install(*nox.project.dependency_groups(PROJECT, "lint"))
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")
    session.run("lint-imports", env={"PYTHONPATH": str(Path.cwd())})


@nox.session
def types(session: nox.Session) -> None:
    """Check the source's types."""
    install(session, "types")
    session.run("mypy")


@nox.session
def docs(session: nox.Session) -> None:
    """Build the site into build/site."""
    install(session)
    session.run("jaxcrimes", "docs", "--out", "build/site")


@nox.session
def bench(session: nox.Session) -> None:
    """Run the benchmarks, or those named after --."""
    install(session, "bench")
    folder = Path("tests/benchmarks")
    named = [folder / f"bench_{name}.py" for name in session.posargs]
    for script in named or sorted(folder.glob("bench_*.py")):
        session.run("python", str(script))
