"""Whole commands, against one cold pytest run of a one-test JAX file."""

import itertools
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import heading, median_seconds, report

from jaxcrimes.course import Workspace, load_course

ONE_TEST = """
import jax
import jax.numpy as jnp

def test_square():
    assert jax.jit(lambda x: x * x)(jnp.array(3.0)) == 9
"""


def main():
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace(Path(folder))
        workspace.create()
        katas = load_course().katas
        for kata in katas:
            workspace.file_for(kata).write_text(kata.solution)
        Path(folder, "test_one.py").write_text(ONE_TEST)

        def command(*words):
            argv = [sys.executable, "-m", *words]
            return lambda: subprocess.run(argv, cwd=folder, check=True, capture_output=True)

        seven = [kata.id for kata in katas if kata.id in set("1234567")]
        watch = subprocess.Popen(
            [sys.executable, "-m", "jaxcrimes", "watch"],
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        edits = itertools.count()

        def verdict():
            return next(line for line in watch.stdout if re.match(r"kata \w+: ", line))

        def save(kata):
            def edit():
                # A new constant, so that no cache has seen this program.
                nudge = f"lambda *a, f={kata.function}: f(*a) + {next(edits)}e-9"
                workspace.file_for(kata).write_text(f"{kata.solution}{kata.function} = {nudge}")
                assert verdict() == f"kata {kata.id}: passed\n"

            return edit

        verdict()
        saves = {
            f"watch, save to verdict, kata {id}": save(load_course().kata(id))
            for id in ("3", "7", "3c")
        }
        seconds = median_seconds(
            {
                # Plugins that happen to be installed would slow the peer, and flatter us.
                "pytest": command("pytest", "-q", "--disable-plugin-autoload", "test_one.py"),
                "grade 3": command("jaxcrimes", "grade", "3", "--seed", "0"),
                "grade, katas 1 to 7": command("jaxcrimes", "grade", *seven, "--seed", "0"),
                "list": command("jaxcrimes", "list"),
                **saves,
            }
        )
        watch.communicate("q")
    peer = seconds.pop("pytest")
    heading(f"Grading, over a pytest run of {peer:.2f} s")
    for name, target in zip(seconds, (2, 4, None, 0.7, 0.7, 0.7), strict=True):
        report(name, seconds[name] / peer, target, f"{seconds[name]:.2f} s")


if __name__ == "__main__":
    main()
