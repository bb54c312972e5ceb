"""Writes the parts of README.md that come from the product. `nox -s readme` runs it."""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from jaxcrimes.course import load_course
from jaxcrimes.crimes import CRIMES

README = Path(__file__).parent.parent / "README.md"


def refreshed():
    links = (f"[{c.slug}](jaxcrimes/crimes/pages/{c.slug}.md)" for c in CRIMES)
    parts = {"verdict": f"```console\n{verdict()}\n```", "crimes": " ·\n".join(links)}
    return re.sub(
        r"(?s)(<!-- generated: (\w+) -->\n).*?(<!-- end -->)",
        lambda match: f"{match[1]}{parts[match[2]]}\n{match[3]}",
        README.read_text(encoding="utf-8"),
    )


def verdict():
    """A failure, its first hint, and the pass. No figure of cost, which each JAX counts anew."""
    with tempfile.TemporaryDirectory() as folder:
        run(folder, "reset", "3")
        failure = run(folder, "grade", "3", "--seed", "0").partition("\nNext:")[0]
        hint = run(folder, "hint", "3").partition("\n\n")[0]
        kata = load_course().kata("3")
        Path(folder, "jaxcrimes-work", kata.file_name).write_text(kata.solution, encoding="utf-8")
        passed = re.findall(r"(?m)^(?:  ✓.*|Kata 3 passed.)$", run(folder, "grade", "3"))
    steps = (
        f"$ jaxcrimes grade 3\n{failure}",
        f"$ jaxcrimes hint 3\n{hint}",
        "\n".join(["$ jaxcrimes grade 3  # after your edit", *passed]),
    )
    return "\n\n".join(step.rstrip() for step in steps)


def run(folder, *words):
    environment = os.environ | {"COLUMNS": "92", "PYTHONIOENCODING": "utf-8"}
    command = [sys.executable, "-m", "jaxcrimes", *words]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True)
    return done.stdout.decode().replace("\r\n", "\n").replace(os.sep, "/")


if __name__ == "__main__":
    README.write_text(refreshed(), encoding="utf-8")
