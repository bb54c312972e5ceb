"""Whole commands, against one cold pytest run of a one-test JAX file."""

import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from measure import heading, median_seconds, report

from jaxcrimes.course import Workspace, load_course

ONE_TEST = """
import jax
import jax.numpy as jnp

def test_square():
    assert jax.jit(lambda x: x * x)(jnp.array(3.0)) == 9
"""
_KATAS_FOR_EACH_PYTEST_RUN = 6


def seconds_for(action):
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def solved_workspace(folder, katas):
    workspace = Workspace(folder)
    workspace.create()
    for kata in katas:
        workspace.file_for(kata).write_text(kata.solution, encoding="utf-8")
    return workspace


def with_new_cache(folder):
    """An environment in which nothing has been compiled yet, on Linux."""
    return os.environ | {"XDG_CACHE_HOME": tempfile.mkdtemp(dir=folder)}


def model_answer(kata):
    return kata.solution


def another_answer(kata):
    """`watch` compiles the model answer's operations in a pause, so that one would flatter it."""
    return min(kata.folder.glob("attempts/accept_*.py")).read_text(encoding="utf-8")


def saves_in_watch(folder, katas, pytest, answer, pause):
    """For each kata, the save that mends its starter, over the pytest run that came just before."""
    workspace = solved_workspace(Path(tempfile.mkdtemp(dir=folder)), katas)
    command = [sys.executable, "-m", "jaxcrimes", "watch"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        command, cwd=workspace.root, env=with_new_cache(folder), **pipes
    ) as watch:

        def verdict():
            return next(line for line in watch.stdout if re.match(r"kata \w+: ", line))

        def save(kata, source, outcome):
            workspace.file_for(kata).write_text(source, encoding="utf-8")
            assert verdict() == f"kata {kata.id}: {outcome}\n"

        verdict()
        ratios = {}
        for number, kata in enumerate(katas):
            if number % _KATAS_FOR_EACH_PYTEST_RUN == 0:
                peer = seconds_for(pytest)
            save(kata, kata.starter, "failed")
            time.sleep(pause)
            ratios[kata.id] = seconds_for(partial(save, kata, answer(kata), "passed")) / peer
        watch.communicate("q")
    return ratios


def main():
    course = load_course()
    katas = [kata for kata in course.katas if not kata.install_advice]
    with tempfile.TemporaryDirectory() as folder:
        solved_workspace(Path(folder), katas)
        Path(folder, "test_one.py").write_text(ONE_TEST)

        def command(*words, env=None):
            argv, options = [sys.executable, "-m", *words], {"check": True, "capture_output": True}
            return lambda: subprocess.run(
                argv, cwd=folder, env=env or with_new_cache(folder), **options
            )

        grade_3 = "jaxcrimes", "grade", "3", "--seed", "0"

        # Plugins that happen to be installed would slow the peer, and flatter us.
        pytest = command("pytest", "-q", "--disable-plugin-autoload", "test_one.py")
        seconds = median_seconds(
            {
                "pytest": pytest,
                "grade 3, for the first time": command(*grade_3),
                "grade 3, again": command(*grade_3, env=with_new_cache(folder)),
                "grade, katas 1 to 7": command(
                    "jaxcrimes", "grade", *course.short_course, "--seed", "0"
                ),
                "list": command("jaxcrimes", "list"),
            }
        )
        sessions = {
            "the model answer at once": saves_in_watch(folder, katas, pytest, model_answer, 0),
            "another after 3 s": saves_in_watch(folder, katas, pytest, another_answer, 3),
        }
    peer = seconds.pop("pytest")
    heading(f"Grading, over a pytest run of {peer:.2f} s")
    for name, target in zip(seconds, (1, 1, 4, None), strict=True):
        report(name, seconds[name] / peer, target, f"{seconds[name]:.2f} s")
    for name, saves in sessions.items():
        worst, slow = max(saves, key=saves.get), [id for id in saves if saves[id] > 1]
        median = statistics.median(saves.values())
        report(f"watch, {name}: median", median, 0.25, f"{len(saves)} katas")
        report(f"watch, {name}: worst", saves[worst], 1, f"kata {worst}; over: {' '.join(slow)}")


if __name__ == "__main__":
    main()
