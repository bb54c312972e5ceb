"""Writes the parts of README.md that come from the product. `nox -s readme` runs it."""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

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
    environment = os.environ | {"COLUMNS": "92", "PYTHONIOENCODING": "utf-8"}
    with tempfile.TemporaryDirectory() as folder:
        for words in (["reset", "3"], ["grade", "3", "--seed", "0"]):
            command = [sys.executable, "-m", "jaxcrimes", *words]
            done = subprocess.run(command, cwd=folder, env=environment, capture_output=True)
    screen = done.stdout.decode().replace("\r\n", "\n").replace(os.sep, "/")
    return "$ jaxcrimes grade 3\n" + screen.partition("\nNext:")[0].rstrip()


if __name__ == "__main__":
    README.write_text(refreshed(), encoding="utf-8")
