"""The version, which hatchling reads from here: the time of the last commit, in UTC.

A time needs no tag, survives a shallow clone, and does not fall when commits are squashed. An sdist
records its version, so a wheel that is built from one does not ask again.
"""

import contextlib
import subprocess
import time
from pathlib import Path

SERIES = "0.2"
# `git archive`, which also makes a git host's zip, puts the commit's time here.
ARCHIVED_AT = "$Format:%ct$"


def last_commit_time(root: Path) -> int:
    """Each commit counts as later than its parents, even if its author's clock was behind."""
    command = ["git", "--git-dir", str(root / ".git"), "rev-list", "--timestamp", "--parents"]
    command += ["--topo-order", "--reverse", "HEAD"]
    history = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    times: dict[str, int] = {}
    for seconds, commit, *parents in map(str.split, history.splitlines()):
        times[commit] = max([int(seconds), *(times[parent] + 1 for parent in parents)])
    return max(times.values())


def version_at(seconds: int) -> str:
    return f"{SERIES}.{time.strftime('%Y%m%d%H%M%S', time.gmtime(seconds))}"


def version() -> str:
    """A copy that has lost its history gets the lowest version of the series."""
    with contextlib.suppress(OSError, subprocess.CalledProcessError):
        return version_at(last_commit_time(Path(__file__).resolve().parent.parent))
    return version_at(int(ARCHIVED_AT)) if ARCHIVED_AT.isdigit() else f"{SERIES}.0"
