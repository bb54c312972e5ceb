"""Gathers the report. No part's failure stops another part, and nothing is written to."""

from __future__ import annotations

import importlib.metadata
import json
import os
import platform
import re
import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from jaxcrimes.course import Workspace, load_course
from jaxcrimes.errors import UserError
from jaxcrimes.processes import NoSandbox, Sandbox
from jaxcrimes.records import Verdict

_SECONDS = 120
_SELF_CHECK_KATA = "3"
_SETTINGS = ("JAX_", "JAXCRIMES_", "XLA_")


@dataclass(frozen=True)
class Result:
    ok: bool
    message: str


@dataclass(frozen=True)
class CapabilityState:
    name: str
    available: bool
    without: str
    reason: str


@dataclass(frozen=True)
class Report:
    """The keys of `jaxcrimes doctor --json`, which docs/formats.md describes."""

    python: str
    executable: str
    platform: str
    jax: str | None
    jax_problem: str | None
    packages: dict[str, str | None]
    environment: dict[str, str]
    capabilities: tuple[CapabilityState, ...]
    sandbox: Result
    workspace: Result
    self_check: tuple[Result, ...]
    grading: bool


def make_report(folder: Path) -> Report:
    with ThreadPoolExecutor() as pool:
        probed = pool.submit(_probe_jax)
        self_check = _results(_grade_a_pair)
        imported, capabilities, problem = probed.result()
    packages = {name: _version(name) for name in ("jaxcrimes", *_dependencies())}
    return Report(
        python=platform.python_version(),
        executable=sys.executable,
        platform=platform.platform(),
        jax=imported or _version("jax"),
        jax_problem=problem,
        packages=packages,
        environment={k: v for k, v in sorted(os.environ.items()) if k.startswith(_SETTINGS)},
        capabilities=capabilities,
        sandbox=_results(_find_sandbox)[0],
        workspace=_results(lambda: _find_workspace(folder))[0],
        self_check=self_check,
        grading=all(step.ok for step in self_check),
    )


def _results(check: Callable[[], Iterator[Result]]) -> tuple[Result, ...]:
    """What a check found, and then the exception that ended it, if one did."""
    results: list[Result] = []
    try:
        results.extend(check())
    except Exception as error:
        said = str(error) if isinstance(error, UserError) else f"{type(error).__name__}: {error}"
        results.append(Result(False, said))
    return tuple(results)


def _dependencies() -> list[str]:
    requirements = importlib.metadata.requires("jaxcrimes") if _version("jaxcrimes") else None
    return [re.split(r"[^\w.-]", requirement)[0] for requirement in requirements or ["jax"]]


def _version(package: str) -> str | None:
    try:
        return importlib.metadata.version(package)
    except importlib.metadata.PackageNotFoundError:
        return None


def _probe_jax() -> tuple[str | None, tuple[CapabilityState, ...], str | None]:
    """The version that imports, the capabilities, and what cut the list short."""
    command = [sys.executable, "-P", "-m", "jaxcrimes.doctor._probe"]
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return None, (), f"They could not be probed: {error}"
    lines = [json.loads(line) for line in done.stdout.splitlines() if line.startswith(b'{"')]
    version = lines[0]["jax"] if lines else None
    capabilities = tuple(CapabilityState(**line) for line in lines[1:])
    if done.returncode == 0:
        return version, capabilities, None
    last_words = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    what = "Not all could be probed" if version else "JAX does not import"
    return version, capabilities, f"{what} (exit status {done.returncode}). {last_words}".strip()


def _find_sandbox() -> Iterator[Result]:
    try:
        yield Result(True, f"`class grade` runs students' code in {Sandbox.find().program}.")
    except NoSandbox as reason:
        need = f"There is none, since {reason}. Only `class grade` needs one."
        yield Result(False, f"{need} {reason.next_step}")


def _find_workspace(folder: Path) -> Iterator[Result]:
    workspace = Workspace.find(folder)
    root = workspace.root
    needed = [root, workspace.state_folder] if workspace.exists else [folder]
    if locked := next((path for path in needed if not os.access(path, os.W_OK)), None):
        yield Result(False, f"Your work cannot be saved, since {locked} is read-only.")
    elif workspace.exists:
        yield Result(True, f"{root} (kata files: {len(list(root.glob('kata_*.py')))})")
    elif root.is_file():
        yield Result(False, f"There is none, and the file {root} is in its place.")
    else:
        yield Result(True, f"There is none yet. `jaxcrimes kata` creates {root}")


def _grade_a_pair() -> Iterator[Result]:
    from jaxcrimes.grading import Grader, Submission

    kata = load_course().kata(_SELF_CHECK_KATA)
    with Grader(_SECONDS, one_author=True) as grader:
        starter = grader.grade(Submission(kata, kata.file_name, kata.starter), 0)
        crimes = [finding.crime for finding in starter.findings]
        is_caught = starter.status == "failed" and crimes[:1] == [kata.crime_slug]
        claim = f"fail with the crime `{kata.crime_slug}`"
        yield _judged(f"The starter of kata {kata.id} must {claim}", is_caught, starter)
        model = grader.grade(Submission(kata, kata.file_name, kata.solution), 0)
        yield _judged("Its model answer must pass", model.passed, model)


def _judged(expectation: str, ok: bool, verdict: Verdict) -> Result:
    if ok:
        return Result(True, f"{expectation}, and it does.")
    failure = verdict.failed_check
    why = verdict.doubt.reason if verdict.doubt else failure.message if failure else ""
    return Result(False, f"{expectation}, but its status is `{verdict.status}`. {why}".strip())
