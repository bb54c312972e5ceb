"""Builds what students hand in, for the one kata of a new pack."""

import csv
import io
import json
import shutil
import warnings
import zipfile
from pathlib import Path

import pytest

from jaxcrimes import authoring
from jaxcrimes.course import load_course
from jaxcrimes.processes import NoSandbox, Sandbox

(KATA,) = load_course(Path(authoring.__file__).with_name("template")).katas
FILE, RIGHT, STARTER = KATA.file_name, KATA.solution, KATA.starter
WRONG = RIGHT.replace("weight > allowance", "weight >= allowance")


def require_sandbox():
    try:
        Sandbox.find()
    except NoSandbox as reason:
        pytest.skip(str(reason))


def zipped(files, compression=zipfile.ZIP_DEFLATED):
    """`files` maps names to contents, or is a list of such pairs."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", compression) as archive, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for name, contents in files.items() if isinstance(files, dict) else files:
            archive.writestr(name, contents)
    return buffer.getvalue()


def notebook(*cells):
    code = [{"cell_type": "code", "source": cell.splitlines(keepends=True)} for cell in cells]
    prose = {"cell_type": "markdown", "source": ["def parcel_price is my answer"]}
    return json.dumps({"cells": [prose, *code], "nbformat": 4})


def write_files(folder, files):
    for name, contents in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
    return folder


def students_in(out):
    results = json.loads((out / "results.json").read_text())
    return {student["name"]: student for student in results["students"]}


def sheet(path):
    return list(csv.reader(io.StringIO(path.read_bytes().decode("utf-8-sig"), newline="")))


def scores_in(out):
    return {name: student["score"] for name, student in students_in(out).items()}


def add_twin(pack):
    """A second kata, 2b, that asks for `twin_price`. Returns its file's name and right answer."""
    twin = shutil.copytree(pack / KATA.folder.name, pack / "02b_twin")
    for path in filter(Path.is_file, twin.rglob("*.*")):
        path.write_text(
            path.read_text().replace(KATA.function, "twin_price").replace('"2"', '"2b"')
        )
    settings = pack / "course.toml"
    settings.write_text(
        settings.read_text().replace('"02_parcel_price"', '"02_parcel_price", "02b_twin"')
    )
    return "kata_02b_twin.py", RIGHT.replace(KATA.function, "twin_price")
