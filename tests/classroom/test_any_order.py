"""The same downloads and marks give the same sheets, in any order and after any interruption.

Each distinct answer is really graded, but only once, so that hundreds of runs stay quick.
"""

import itertools
import os
import random

import pytest
from classroom.downloads import FILE, KATA, RIGHT, STARTER, WRONG, scores_in, write_files, zipped

from jaxcrimes.classroom import Policy, Request, open_batch
from jaxcrimes.course import load_course

pytestmark = pytest.mark.usefixtures("each_answer_graded_once")
COURSE = load_course(KATA.folder.parent)
# Each kind of submission: its file, what that holds, and the code that counts, if any.
KINDS = {
    "right": (FILE, RIGHT, RIGHT),
    "right, with a comment": (FILE, f"# Tidied.\n{RIGHT}", RIGHT),
    "wrong": (FILE, WRONG, WRONG),
    "starter": (FILE, STARTER, STARTER),
    "damaged": ("work.zip", zipped({FILE: RIGHT})[:-40], None),
    "essay": ("essay.pdf", "%PDF", None),
}


def a_term(folder, draw):
    """Three downloads, each of what some students had last handed in, and the right scores."""
    histories, downloads = {name: [] for name in ("ann", "bo", "cy", "di")}, []
    for week in range(3):
        files = {f"marked_100_1_{FILE}": WRONG}
        for id, (name, history) in enumerate(histories.items(), 101):
            if week == 0 or draw.random() < 0.6:
                is_late = bool(history and history[-1][1]) or draw.random() < 0.3
                history.append((draw.choice([*KINDS]), is_late, week * 1000 + id))
            elif draw.random() < 0.5:
                continue
            kind, is_late, attachment = history[-1]
            file, contents, _ = KINDS[kind]
            files[f"{name}{'_LATE' * is_late}_{id}_{attachment}_{file}"] = contents
        downloads.append({"path": write_files(folder / f"week {week}", files)})
    write_files(folder, {"marks.csv": "id,kata,score,comment\n100,2,7.5,Close\n"})
    downloads[draw.randrange(3)]["marks"] = folder / "marks.csv"
    return downloads, {"marked": 7.5} | {name: score_of(h) for name, h in histories.items()}


def score_of(history):
    answers = [(KINDS[kind][2], is_late) for kind, is_late, _ in history if KINDS[kind][2]]
    if not answers or answers[-1][0] != RIGHT:
        return 0
    return 10 if (RIGHT, False) in answers else 8


def run(out, download):
    policy = Policy(late_penalty=20)
    request = Request(out, COURSE, seed=7, update=True, policy=policy, no_sandbox=True, **download)
    with open_batch(request) as batch:
        batch.run(1, lambda is_recalled: None)


def sheets_in(out):
    return {path.name: path.read_text(encoding="utf-8") for path in out.glob("*.csv")}


@pytest.mark.parametrize("seed", range(12))
def test_order_and_repetition_change_no_sheet(seed, tmp_path):
    downloads, expected = a_term(tmp_path, draw := random.Random(seed))
    for download in downloads:
        run(tmp_path / "in order", download)
    assert scores_in(tmp_path / "in order") == expected
    for download in draw.sample([*downloads, *draw.choices(downloads, k=2)], k=5):
        run(tmp_path / "shuffled", download)
    assert sheets_in(tmp_path / "shuffled") == sheets_in(tmp_path / "in order")


class Killed(BaseException):
    pass


@pytest.mark.parametrize("earlier", [0, 1], ids=["the first run", "a later run"])
def test_a_run_that_is_killed_at_any_write_ends_the_same_when_repeated(earlier, tmp_path):
    downloads, _ = a_term(tmp_path, random.Random(3))
    for download in downloads[: earlier + 1]:
        run(tmp_path / "whole", download)
    replace = os.replace
    for last_write in itertools.count():
        out, writes = tmp_path / f"killed {last_write}", iter(range(last_write))

        def replace_until_killed(*paths, writes=writes):
            if next(writes, None) is None:
                raise Killed
            replace(*paths)

        for download in downloads[:earlier]:
            run(out, download)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(os, "replace", replace_until_killed)
            try:
                run(out, downloads[earlier])
                break
            except Killed:
                pass
        run(out, downloads[earlier])
        assert sheets_in(out) == sheets_in(tmp_path / "whole"), last_write
    assert last_write > 10
