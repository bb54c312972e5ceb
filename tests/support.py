"""Drives the real program, as a user's shell would."""

import json
import math
import os
import shutil
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path
from unittest import mock

import psutil
import pytest

from jaxcrimes.course import load_course

COURSE = load_course()
_AUTHORS_GUIDE = (Path(__file__).parents[1] / "docs" / "authors.md").read_text(encoding="utf-8")
LQR = _AUTHORS_GUIDE.partition("```python\n")[2].partition("```\n")[0]
# These use JAX in the command's own process, where it must not have the grader's settings.
NEVER_WARM = {"run", "profile", "trace", "debug"}


class Terminal:
    def __init__(self, folder):
        self.folder = folder
        # The fixture `warm` sets it.
        self.launcher = None
        self.work = folder / "jaxcrimes-work"
        # Every descendant inherits this, so those left behind can be found.
        self.environment = os.environ | {"TERMINAL_UNDER_TEST": uuid.uuid4().hex}
        # A command compiles as it would for a user.
        self.environment.pop("XLA_FLAGS", None)
        # Or a crash of ours would pass for a clean error.
        self.environment["JAXCRIMES_TRACEBACK"] = "1"

    def start(self, *words, cwd=None, python=(), stdin=subprocess.DEVNULL, **environment):
        return subprocess.Popen(
            [sys.executable, *python, "-m", "jaxcrimes", *map(str, words)],
            cwd=cwd or self.folder,
            env=self.environment | environment,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        )

    def run(self, *words, status=0, **options):
        if self.launcher and options.keys() <= {"cwd"} and NEVER_WARM.isdisjoint(words):
            code, out, err = self._run_warm(words, options.get("cwd") or self.folder)
        else:
            process = self.start(*words, **options)
            out, err = process.communicate(timeout=300)
            code = process.returncode
        assert code == status, out + err
        return subprocess.CompletedProcess(words, status, out, err)

    def _run_warm(self, words, folder):
        job = {"words": list(map(str, words)), "environment": self.environment}
        with (
            tempfile.TemporaryDirectory() as outputs,
            self.launcher.start() as child,
            # The limit is meant for one answer, not for all of a command's processes.
            mock.patch("jaxcrimes.processes._child.MEMORY_LIMIT_BYTES", math.inf),
        ):
            code = child.run("warm_command:run", 300, folder=str(folder), outputs=outputs, **job)
            return code, *(Path(outputs, name).read_text("utf-8") for name in ("out", "err"))

    def json(self, *words, **options):
        return json.loads(self.run(*words, "--json", **options).stdout)

    def statuses(self):
        return {kata["id"]: kata["status"] for kata in self.json("list")["katas"]}

    def write(self, kata, source):
        (self.work / ".jaxcrimes").mkdir(parents=True, exist_ok=True)
        path = self.work / COURSE.kata(kata).file_name
        path.write_text(source, encoding="utf-8")
        return path

    def survivors(self):
        mark = self.environment["TERMINAL_UNDER_TEST"]
        return [
            process
            for process in psutil.process_iter(["environ"])
            if (process.info["environ"] or {}).get("TERMINAL_UNDER_TEST") == mark
        ]


def sampled(items, name, every=3):
    """Parameters of which an ordinary run takes some. CI runs the rest on the newest JAX."""
    rest = [pytest.mark.thorough, pytest.mark.newest_jax]
    return [
        pytest.param(item, id=name(item), marks=rest if number % every else [])
        for number, item in enumerate(items)
    ]


def eventually(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.05)


def one_kata_pack(folder, kata="6"):
    """A copy of one built-in kata as a pack of its own. Returns the kata's folder."""
    source = COURSE.kata(kata).folder
    copy = shutil.copytree(source, folder / source.name)
    (folder / "course.toml").write_text(f'format = 1\nname = "mine"\nkatas = ["{source.name}"]\n')
    return copy


def answer(body="", top=""):
    """A right answer to kata 6, with extra statements in its function and at its top level."""
    indented = "".join(f"    {line}\n" for line in body.splitlines())
    return (
        "import os, sys\nimport jax\nimport jax.numpy as jnp\nimport numpy as np\n"
        f"{top}\ndef td_target(reward, online_q, target_q):\n{indented}"
        "    return reward + 0.9 * target_q[jnp.argmax(online_q)]\n"
    )


def breaking_the_grader(folder):
    """A PYTHONPATH with which JAX seems to have dropped something that the grader uses."""
    (folder / "sitecustomize.py").write_text(
        "import sys\nif 'jaxcrimes.processes' in ' '.join(sys.orig_argv):\n"
        "    import jax.export\n    jax.export.deserialize = None\n"
    )
    return str(folder)


def squeezed(text):
    """The text without the line breaks and indents that wrapping adds."""
    return " ".join(text.split())
