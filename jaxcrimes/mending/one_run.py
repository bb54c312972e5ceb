"""Runs a program in a child process, as it would be with some edits. No file is changed."""

from __future__ import annotations

import dataclasses
import importlib.machinery
import importlib.util
import multiprocessing
import os
import pickle
import sys
import tempfile
import traceback
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jaxcrimes.errors import UserError
from jaxcrimes.mending.drafts import Draft, Kind
from jaxcrimes.records import Diagnosis
from jaxcrimes.render import own_failure
from jaxcrimes.script import Program, hold_source, own_imports

if TYPE_CHECKING:
    from jaxcrimes.diagnosis import Investigation

_SECONDS_FOR_TRIALS = 120
_MOST_OUTPUT = 100_000


@dataclass
class Run:
    """How a program ended, and what might be done about it.

    Attributes:
        error: The end of its traceback, or "" if it ran through.
        output: The first of the lines that it wrote to standard output.
        tried: The one edit with which its failing call went through.
        untried: Edits that only another run can test.
    """

    error: str
    diagnosis: Diagnosis = field(default_factory=Diagnosis)
    tried: Draft | None = None
    untried: list[Draft] = field(default_factory=list)
    is_kata: bool = False
    output: list[str] = field(default_factory=list)


def run_edited(program: Program, sources: dict[str, bytes]) -> Run:
    """`sources` take the place of those files. The program's own output is not shown."""
    context: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    with tempfile.TemporaryDirectory() as folder:
        result = Path(folder, "run")
        child = context.Process(target=_run, args=(program, sources, result))
        child.start()
        try:
            child.join()
        finally:
            child.kill()
        if not result.exists():
            return Run(f"The program's process ended with status {child.exitcode}.")
        run = pickle.loads(result.read_bytes())
        with result.with_name("output").open(errors="replace") as output:
            lines = output.readlines(_MOST_OUTPUT)
    if isinstance(run, tuple):
        raise UserError(*run)
    return dataclasses.replace(run, output=lines)


def _run(program: Program, sources: dict[str, bytes], result: Path) -> None:
    for path, descriptor in (result.with_name("output"), 1), (Path(os.devnull), 2):
        with path.open("w") as file:
            os.dup2(file.fileno(), descriptor)
    sys.stdout, sys.stderr = (os.fdopen(each, "w", closefd=False) for each in (1, 2))
    investigations, pid = [], os.getpid()

    def begin() -> Investigation:
        from jaxcrimes.diagnosis import Investigation

        investigations.append(Investigation(deep=True))
        return investigations[0]

    error = _with_sources(program, sources).run(begin)
    if os.getpid() != pid:  # A process that the program forked comes back here too.
        return
    with own_imports():
        try:
            run: Run | tuple[str, str] = _judged(error, *investigations)
        except Exception as fault:
            ours = own_failure(fault)
            run = ours.cause, ours.next_step
        result.write_bytes(pickle.dumps(run))


def _with_sources(program: Program, sources: dict[str, bytes]) -> Program:
    loader: Any = importlib.machinery.SourceFileLoader
    from_disk = loader.get_code

    def get_code(self: Any, name: str) -> Any:
        if self.path in sources:
            return self.source_to_code(sources[self.path], self.path)
        return from_disk(self, name)

    loader.get_code = get_code
    for file, source in sources.items():
        hold_source(file, importlib.util.decode_source(source))
        if program.kind == "script" and Path(file).samefile(program.name):
            program = dataclasses.replace(program, source=source)
    return program


def _judged(error: BaseException | None, investigation: Investigation | None = None) -> Run:
    if isinstance(error, SystemExit):
        run = Run(f"The program exited with status {error.code!r}." if error.code else "")
    else:
        run = Run("".join(traceback.format_exception_only(error)).strip() if error else "")
    if investigation is None:
        return run
    from jaxcrimes.mending.katas import is_kata
    from jaxcrimes.mending.offer import search_for
    from jaxcrimes.mending.proposals import silent_proposals_for

    run.diagnosis, search = search_for(investigation, _SECONDS_FOR_TRIALS)
    run.is_kata = any(is_kata(each.file) for each in run.diagnosis.findings)
    if search and search.found:
        run.tried = search.found[0].draft if len(search.found) == 1 else None
        return run
    proposals = search.untried if search else []
    if not (run.error or run.is_kata):
        proposals = [p for each in run.diagnosis.findings for p in silent_proposals_for(each)]
    run.untried = [Draft().with_(each) for each in proposals if each.kind is Kind.RESPELLING]
    return run
