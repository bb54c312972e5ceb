import functools

import pytest
from classroom.downloads import FILE, KATA, students_in, write_files
from click.testing import CliRunner

from jaxcrimes.authoring import start_pack
from jaxcrimes.classroom import _batch
from jaxcrimes.classroom._model_answers import ModelCheck
from jaxcrimes.classroom._student_grader import StudentGrader
from jaxcrimes.cli._class import command
from jaxcrimes.errors import UserError
from jaxcrimes.grading import Submission


@pytest.fixture
def pack(tmp_path):
    return start_pack(tmp_path / "pack").folder


@pytest.fixture(scope="session")
def verdict_on(grader):
    return functools.cache(lambda *answer: grader.grade(Submission(KATA, FILE, *answer), 7))


@pytest.fixture
def each_answer_graded_once(monkeypatch, verdict_on):
    def run(self, submission, seed):
        return verdict_on(submission.source, submission.unreadable)

    monkeypatch.setattr(StudentGrader, "_run", run)
    monkeypatch.setattr(_batch, "check_model_answers", lambda *arguments: ModelCheck())


@pytest.fixture
def class_grade(each_answer_graded_once, pack, tmp_path, monkeypatch):
    """Runs the command in this process, on a download and on sheets that it writes first.

    Returns the students in results.json, and leaves what was printed in `said`.
    """
    monkeypatch.chdir(tmp_path)

    def run(files=None, *flags, out="out", **sheets):
        words = ["grade", "--out", out, "--course", str(pack), "--no-sandbox", *flags]
        if files:
            run.downloads += 1
            words += [str(write_files(tmp_path / f"download {run.downloads}", files)), "--update"]
        for name, text in sheets.items():
            write_files(tmp_path, {f"{name}.csv": text})
            words += [f"--{name.rstrip('2')}", f"{name}.csv"]
        ended = CliRunner().invoke(command, words, catch_exceptions=False)
        run.said = " ".join(ended.output.split())
        if ended.exit_code:
            raise UserError(run.said)
        return students_in(tmp_path / out)

    run.downloads = 0
    return run
