"""Finding the answer in what students hand in, and refusing what is past a limit."""

import dataclasses
import io
import random
import struct
import tarfile
import zipfile

import pytest
from classroom.downloads import FILE, KATA, RIGHT, STARTER, WRONG, notebook, write_files, zipped

from jaxcrimes.classroom.intake import OnDisk, find_answer, unpack
from jaxcrimes.course import load_course
from jaxcrimes.course.syntax import essence


@pytest.fixture
def hand_in(tmp_path):
    def hand_in(files):
        (root := tmp_path / "deep" / "down" / "root").mkdir(parents=True)
        return unpack([("", OnDisk(write_files(tmp_path / "student", files)))], root)

    return hand_in


@pytest.fixture
def found(hand_in):
    return lambda files: find_answer(KATA, hand_in(files), [KATA])


def is_right(answer):
    source = answer.code.source(KATA.function)
    return essence(source, KATA.function) == essence(RIGHT, KATA.function)


def tarred(files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, text in files.items():
            info = tarfile.TarInfo(name)
            info.size = len(text)
            archive.addfile(info, io.BytesIO(text.encode()))
    return buffer.getvalue()


def nested(depth):
    return {FILE: RIGHT} if depth == 0 else {f"{depth}.zip": zipped(nested(depth - 1))}


MAGICS = "!pip install jax \\\n  flax\n%matplotlib inline\nfiles = !ls\nif True:\n    !echo it's\n"
CLUTTER = {
    f"__MACOSX/._{FILE}": WRONG,
    f"._{FILE}": b"\0\5\26\7",
    ".ipynb_checkpoints/work-checkpoint.ipynb": notebook(WRONG),
    f".jaxcrimes/backups/{FILE}": WRONG,
    "env/pyvenv.cfg": "",
    "env/lib/python3.11/os.py": WRONG,
    "env2/Lib/site-packages/answer.py": WRONG,
    "pack/02/kata.toml": "",
    "pack/02/fixed.py": WRONG,
    "jax.py": "raise SystemExit",
}
HANDED_IN = {
    "Kata2.py": {"Kata2.py": RIGHT},
    f"{FILE}.txt": {f"{FILE}.txt": RIGHT},
    "answers.txt": {"answers.txt": RIGHT, "notes.txt": "I used parcel_price."},
    "ALL.PY": {"ALL.PY": f"def other(x):\n    return x\n{RIGHT}"},
    f"3.zip/2.zip/1.zip/{FILE}": nested(3),
    f"work.tar.gz/work/{FILE}": {"work.tar.gz": tarred({f"./work/{FILE}": RIGHT})},
    f"windows.zip/work/{FILE}": {"windows.zip": zipped({f"work\\{FILE}": RIGHT})},
    f"messy.zip/{FILE}": {"messy.zip": zipped(CLUTTER | {FILE: RIGHT})},
    "kata_02_parcel_price (1).py": {FILE: STARTER, "kata_02_parcel_price (1).py": RIGHT},
    "beside-starter.ipynb": {FILE: f"# mine\n{STARTER}", "beside-starter.ipynb": notebook(RIGHT)},
    FILE: {FILE: RIGHT, "same.ipynb": notebook("# a copy", RIGHT, "print(1)")},
    "bom.py": {"bom.py": RIGHT.replace("\n", "\r\n").encode("utf-8-sig")},
    "utf16.py": {"utf16.py": RIGHT.encode("utf-16")},
    "cp1252.py": {"cp1252.py": f"# café\n{RIGHT}".encode("cp1252")},
    "colab.py": {"colab.py": MAGICS + RIGHT},
    "twice.ipynb": {"twice.ipynb": notebook(MAGICS, STARTER, WRONG, RIGHT)},
    "cells.ipynb": {"cells.ipynb": notebook("%%bash\nls -l", "x = (", f"%%time\n{RIGHT}", "f?")},
    "future.ipynb": {
        "future.ipynb": notebook("x = 1", "from __future__ import annotations", RIGHT)
    },
    "bom.ipynb": {"bom.ipynb": notebook(RIGHT.replace("\n", "\r\n")).encode("utf-8-sig")},
    "renamed-notebook.py": {"renamed-notebook.py": notebook(RIGHT)},
    "big.ipynb": {"big.ipynb": notebook(RIGHT)[:-1] + f', "plot": "{"A" * 5_000_000}"}}'},
}


@pytest.mark.parametrize("path", HANDED_IN)
def test_the_answer_is_found_and_is_not_ambiguous(path, found):
    answer = found(HANDED_IN[path])
    assert (answer.path, answer.ambiguity, is_right(answer)) == (path, "", True)
    compile(answer.code.source(KATA.function), path, "exec")


@pytest.mark.parametrize(
    ("chosen", "rival"),
    [
        ("kata_02_parcel_price-2.py", "kata_02_parcel_price-1.py"),
        ("kata2-0b1c2d3e-1111-4222-8333-444455556666.py", "kata2-7.py"),
        ("kata_02_parcel_price (1).py", FILE),
        (FILE, "answers.py"),
        (FILE, f"old/{FILE}"),
    ],
)
def test_two_different_answers_are_both_named(chosen, rival, found):
    answer = found({chosen: RIGHT, rival: WRONG})
    assert (answer.path, is_right(answer)) == (chosen, True)
    assert f"{chosen} was graded" in answer.ambiguity
    assert answer.ambiguity.endswith(f"in {rival}.")


def test_answers_that_differ_only_in_a_constant_are_ambiguous(found):
    assert found({"a.py": RIGHT, "b.py": RIGHT.replace("5.0", "6.0")}).ambiguity


@pytest.mark.parametrize(
    ("later", "is_doubted"), [("RATE = 3.0", True), ("RATE = 2.0", False), ("price = 1", False)]
)
def test_a_constant_that_a_later_kata_replaces_is_named(later, is_doubted, found):
    doubt = found({"all.ipynb": notebook("price = 0", RIGHT, later)}).doubt_about_failing(KATA)
    assert doubt.startswith("all.ipynb changes `RATE` below") if is_doubted else doubt == ""


def test_a_file_is_graded_as_it_is_when_python_accepts_it(found):
    source = f'{RIGHT}\nx = (7\n%len("ab"))\ntext = """\n!important\n"""\n'
    assert found({FILE: source}).code.source(KATA.function) == source


def test_a_broken_last_definition_is_not_replaced_by_an_earlier_one(found):
    answer = found({"a.ipynb": notebook(RIGHT, "x = 1\ndef parcel_price(a, b)\n    return a")})
    with pytest.raises(SyntaxError) as error:
        compile(answer.code.source(KATA.function), "a", "exec")
    (note,) = answer.code.notes(KATA.function, error.value.lineno)
    assert "line 2 of code cell 2" in note


def test_the_katas_file_is_chosen_over_a_helper_that_it_imports(found, tmp_path):
    answer = found({FILE: "from helpers import parcel_price", "helpers-1.py": RIGHT})
    assert (answer.path, answer.ambiguity) == (FILE, "")
    assert (tmp_path / "deep/down/root/helpers.py").read_text() == RIGHT


def test_file_names_tell_apart_two_katas_with_one_function(hand_in):
    twin = dataclasses.replace(KATA, id="2b", folder=KATA.folder.with_name("02b_twin"))
    files = hand_in({"kata2.py": RIGHT, "Kata 2B.py": WRONG})
    answers = [find_answer(kata, files, [KATA, twin]) for kata in (KATA, twin)]
    assert [(a.path, a.ambiguity) for a in answers] == [("kata2.py", ""), ("Kata 2B.py", "")]


def test_a_test_file_or_another_katas_helper_of_that_name_is_no_rival(hand_in):
    other = load_course().kata("6")
    test = "from kata_02_parcel_price import parcel_price"
    files = hand_in({FILE: STARTER, other.file_name: WRONG, "test_kata_02.py": test})
    answer = find_answer(KATA, files, [KATA, other])
    assert (answer.path, answer.ambiguity) == (FILE, "")


def declaring(size, count):
    """A zip whose index claims that each member has this size."""
    data = bytearray(zipped({f"{number}.bin": "0" for number in range(count)}))
    at = -1
    while (at := data.find(b"PK\x01\x02", at + 1)) >= 0:
        struct.pack_into("<I", data, at + 24, size)
    return bytes(data)


def with_password(data):
    at = data.index(b"PK\x01\x02") + 8
    return data[:at] + bytes([data[at] | 1]) + data[at + 1 :]


REFUSED = {
    "larger than 1 MB": lambda: {FILE: RIGHT + "#" * 10**6},
    "larger than 50 MB": lambda: {"a.zip": zipped({"a.ipynb": " " * (50 * 10**6 + 1)})},
    "more than 1 MB of code": lambda: {"a.ipynb": notebook(RIGHT, "#" * 10**6)},
    "more than 3 deep": lambda: nested(4),
    "more than 5 GB": lambda: {"a.zip": declaring(2 * 10**9, 3)},
    "more than 30 folders deep": lambda: {"a.zip": zipped({"d/" * 5000 + FILE: RIGHT})},
    "a.zip is damaged": lambda: {"a.zip": zipped({FILE: RIGHT})[:-40]},
    "a.tgz is damaged": lambda: {"a.tgz": tarred({FILE: RIGHT})[:-40]},
    "password": lambda: {"a.zip": with_password(zipped({FILE: RIGHT}))},
    "unusual way": lambda: {"a.zip": zipped({FILE: RIGHT}, zipfile.ZIP_BZIP2)},
    "only zip, tar": lambda: {"a.rar": "Rar!"},
    "not a Jupyter notebook": lambda: {"a.ipynb": notebook(RIGHT)[:-9]},
    "is not text": lambda: {FILE: bytes(range(256))},
}


@pytest.mark.parametrize("cause", REFUSED)
def test_what_is_refused_says_why(cause, found):
    answer = found(REFUSED[cause]())
    assert answer.code is None
    assert cause in answer.unreadable


def test_a_damaged_archive_does_not_cost_the_answer_beside_it(hand_in):
    files = hand_in({"a.zip": "PK", FILE: RIGHT})
    assert list(files.problems) == ["a.zip"]
    assert is_right(find_answer(KATA, files, [KATA]))


@pytest.mark.parametrize("pack_up", [zipped, tarred])
def test_any_damage_to_an_archive_is_survived(pack_up, hand_in):
    rng, archives = random.Random(0), {}
    for number in range(60):
        data = bytearray(pack_up({FILE: RIGHT, "a.ipynb": notebook(RIGHT)}))
        data[rng.randrange(len(data))] ^= 0xFF
        archives[f"{number}.zip"] = bytes(data)
    files = hand_in(archives)
    assert files.problems
    assert all(RIGHT in code.source(KATA.function) for code in files.code)


@pytest.mark.parametrize("pack_up", [zipped, tarred])
def test_members_never_land_outside_the_root(pack_up, hand_in, tmp_path):
    names = ["../../up.py", f"{tmp_path}/root.py", "..\\..\\back.py", "C:\\c.py", "é" * 300 + ".py"]
    files = hand_in({"a.zip": pack_up(dict.fromkeys(names, RIGHT))})
    written = [path for path in tmp_path.rglob("*.py") if path.is_file()]
    assert len(files.code) == len(written) == len(names)
    assert all(path.is_relative_to(tmp_path / "deep/down/root/a.zip") for path in written)


def test_a_name_that_an_archive_holds_twice_is_ambiguous(found):
    assert found({"a.zip": zipped([(FILE, WRONG), (FILE, RIGHT)])}).ambiguity


def test_links_are_not_followed(found, tmp_path):
    link = zipfile.ZipInfo("zipped.py")
    link.external_attr = 0o120777 << 16
    (tmp_path / "student").mkdir()
    (tmp_path / "student" / "linked.py").symlink_to(KATA.folder / "fixed.py")
    (tmp_path / "student" / "folder").symlink_to(KATA.folder)
    answer = found({"a.zip": zipped([(link, str(KATA.folder / "fixed.py"))])})
    assert answer.code is None
    assert answer.unreadable.count("is a link") == 3
