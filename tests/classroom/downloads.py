"""Builds what students hand in, for the one kata of a new pack."""

import csv
import io
import json
import warnings
import zipfile

import pytest

from jaxcrimes.authoring._copies import _TEMPLATE
from jaxcrimes.course import load_course
from jaxcrimes.processes import NoSandbox, Sandbox

(KATA,) = load_course(_TEMPLATE).katas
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
