"""Writes the parts of README.md that come from the product. `nox -s readme` runs it."""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from jaxcrimes.course import load_course

README = Path(__file__).parent.parent / "README.md"
PROGRAMS = Path(__file__).parent / "site" / "readme_programs"
GENERATED = re.compile(r"(?s)(<!-- generated: (\w+) -->\n```\w+\n)(.*?)(\n```\n<!-- end -->)")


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


def fix():
    patch = run(PROGRAMS, "fix", "drone.py")
    return "\n".join(["$ jaxcrimes fix drone.py", *map(str.rstrip, patch.splitlines())])


def profile():
    screen = run(PROGRAMS, "profile", "train.py", stream="stderr").partition("\nLearn:")[0]
    return f"$ jaxcrimes profile train.py\n{screen.strip()}"


def run(folder, *words, stream="stdout"):
    environment = os.environ | {"COLUMNS": "92", "PYTHONIOENCODING": "utf-8"}
    command = [sys.executable, "-m", "jaxcrimes", *words]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True)
    return getattr(done, stream).decode().replace("\r\n", "\n").replace(os.sep, "/")


SCREENS = {"verdict": verdict, "fix": fix, "profile": profile}

if __name__ == "__main__":
    text = README.read_text(encoding="utf-8")
    text = GENERATED.sub(lambda part: f"{part[1]}{SCREENS[part[2]]()}{part[4]}", text)
    README.write_text(text, encoding="utf-8")
