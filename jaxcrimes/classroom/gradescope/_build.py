from __future__ import annotations

import contextlib
import io
import json
import stat
import sys
import zipfile
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

from jaxcrimes.classroom._results import Assignment
from jaxcrimes.course.storage import write_atomically
from jaxcrimes.errors import UserError
from jaxcrimes.records import FORMAT

SETTINGS, PACK = "autograder.json", "pack"
_HERE = Path(__file__).resolve().parent
_PACKAGE = _HERE.parent.parent
_SCRIPTS = ("setup.sh", "run_autograder")
# Students' code can read the package, so the parts that hold answers stay behind.
_NOT_CARRIED = {"_bundled", "authoring", "site"}
_PINNED = (
    *("jax", "jaxlib", "numpy", "scipy", "ml_dtypes", "opt_einsum", "flatbuffers"),
    *("psutil", "rich", "jinja2"),
)


def build_autograder(assignment: Assignment, out: Path) -> None:
    """It installs this Python's minor version and this JAX, so that verdicts agree with ours."""
    _refuse_to_overwrite(out)
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in dict(_contents(assignment)).items():
            info = zipfile.ZipInfo(name)
            info.create_system, info.compress_type = 3, zipfile.ZIP_DEFLATED
            info.external_attr = (stat.S_IFREG | (0o755 if name in _SCRIPTS else 0o644)) << 16
            archive.writestr(info, data)
    out.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(out, buffer.getvalue())


def _refuse_to_overwrite(out: Path) -> None:
    with contextlib.suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(out) as earlier:
        if SETTINGS in earlier.namelist():
            return
    if out.exists():
        raise UserError(f"{out} exists, and is not an autograder.", "Give `--out` a new name.")


def _contents(assignment: Assignment) -> Iterator[tuple[str, str | bytes]]:
    for script in _SCRIPTS:
        # Reading as text undoes the line endings of a checkout on Windows.
        yield script, (_HERE / script).read_text(encoding="utf-8")
    yield "python-version", f"{sys.version_info.major}.{sys.version_info.minor}\n"
    pins = (f"{name}=={metadata.version(name).partition('+')[0]}\n" for name in _PINNED)
    yield "requirements.txt", "".join(pins)
    ids = [kata.id for kata in assignment.katas]
    yield SETTINGS, json.dumps({"format": FORMAT, "katas": ids, "timeout": assignment.timeout})
    course = assignment.course
    # Every kata goes, since one that is not set can still claim a file by its name.
    pack = [course.folder / "course.toml"]
    pack += [path for kata in course.katas for path in assignment.files_of(kata)]
    yield from _files(pack, course.folder, PACK)
    parts = [path for path in sorted(_PACKAGE.iterdir()) if path.name not in _NOT_CARRIED]
    yield from _files(parts, _PACKAGE, "jaxcrimes")


def _files(paths: list[Path], root: Path, prefix: str) -> Iterator[tuple[str, bytes]]:
    for path in paths:
        for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
            if file.is_file() and "__pycache__" not in file.relative_to(root).parts:
                yield f"{prefix}/{file.relative_to(root).as_posix()}", file.read_bytes()
