"""Decoding, bindings, evaluation and carets."""

import ast
import collections
import functools
import linecache
import math
import sys

import pytest

from jaxcrimes.source import (
    UNKNOWN,
    Excerpt,
    Span,
    bindings_in,
    bindings_of,
    bound_names,
    carets,
    decode,
    defined_as,
    evaluate,
    latest_binding,
    variables_of,
)

PROGRAM = (
    'import jax\n\n\ndef mean(rows):\n    """The average."""\n    return rows.sum() / len(rows)\n'
)
WESTERN = ["# café", "é = 1", "# “quoted” — dash…", "# José Núñez, Zoë", "# 20 °C ± 2"]
WESTERN += ["# -*- coding: utf-8 -*-\n# café", "#" * 100 + "\nopen(f, encoding='cp1252')  # é"]
UNICODE = ["# θ ∑ 😀", "# 中文注释", "# привет", "# ─────"]


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_text_comes_back_as_it_was_written(encoding):
    for line in ["", *WESTERN, *([] if encoding == "cp1252" else UNICODE)]:
        for text in (f"{line}\n{PROGRAM}", f"{PROGRAM * 40}{line}\n"):
            assert decode(text.replace("\n", "\r\n").encode(encoding)) == text


@pytest.mark.parametrize("encoding", ["gbk", "shift-jis", "cp1251"])
def test_a_comment_in_an_unknown_code_page_costs_no_code(encoding):
    for padding in ("", " "):
        comment = "# привет、日本" if encoding != "cp1251" else "# привет Ѓ"
        assert decode(f"{comment}{padding}\n{PROGRAM}".encode(encoding)).endswith(PROGRAM)


def test_an_empty_file_is_empty_text():
    assert decode(b"") == decode("".encode("utf-16")) == ""


class Model:
    __slots__ = ("__dict__", "empty", "layer")

    @property
    def costly(self):
        raise AssertionError("ran a property")

    @functools.cached_property
    def cached(self):
        raise AssertionError("ran a cached property")

    def __getattr__(self, name):
        raise AssertionError("ran __getattr__")

    def apply(self):
        pass


def test_expressions_give_the_objects_that_they_name_and_run_nothing():
    import numpy as np
    from numpy import unique as uniq

    model = Model()
    model.layer, model.plain = math.sin, Model.apply
    point = collections.namedtuple("Point", "x y")(1, 2)
    table = collections.defaultdict(list, rows=[np.ones((2, 3))])
    variables = variables_of(sys._getframe())

    def value(code):
        return evaluate(ast.parse(code, mode="eval").body, variables)

    assert value("uniq") is value("np.unique") is uniq
    assert value("model.layer") is math.sin
    assert value("model.plain") is Model.apply
    assert value("model.apply") == model.apply
    assert value("(point.y * 2 - 1, -0.5, len)") == (3, -0.5, len)
    assert value("table['rows'][-1].shape[1]") == 3
    for code in ("costly", "cached", "empty", "absent", "apply()"):
        assert value(f"model.{code}") is UNKNOWN
    assert value("table['new']") is value("table['rows'][1]") is UNKNOWN
    assert (list(table), point) == (["rows"], (1, 2))

    named = [uniq, functools.partial(uniq, axis=0), np, np.sin, len, [].append, np.ones(1).sum]
    assert [defined_as(thing) for thing in [*named, UNKNOWN]] == [
        *[("numpy", "unique")] * 2,
        *[("numpy", "numpy"), ("numpy", "sin"), ("builtins", "len"), ("builtins", "append")],
        *[("numpy", "sum"), ("", "")],
    ]
    assert defined_as(model)[1] == "Model"


SCOPES = """\
import jax.numpy as jnp, os.path
rate, (total, size) = 0.1, (0, 3)
def step(self, x, *rest):
    global total
    total += 1
    self.key = a = split(x)
    b, c = a
    d: int
    for e in [f for f in x if (g := f)]:
        def inner(h):
            i = rate + a + total
"""


def test_every_kind_of_binding_is_found_in_its_own_scope():
    module = ast.parse(SCOPES)
    step = module.body[-1]
    assert bound_names(module) == {"jnp", "os", "rate", "total", "size", "step"}
    names = "self x rest total self.key a b c e g inner"
    assert [binding.name for binding in bindings_in(step)] == names.split()
    assert bound_names(step, nested=True) - bound_names(step) == {"f", "h", "i"}


def test_a_name_is_looked_up_as_python_would(tmp_path):
    (path := tmp_path / "scopes.py").write_text(SCOPES)
    linecache.checkcache()
    span = Span(str(path), 11, 11)
    names = ("rate", "size", "a", "x", "total")
    found = [latest_binding(bindings_of(name, span), span) for name in names]
    known = {each.name: ast.unparse(each.value) for each in found if each.value}
    assert known == {"rate": "0.1", "size": "3", "a": "split(x)"}
    assert [binding.statement.lineno for binding in bindings_of("total", span)] == [2, 5]
    assert bindings_of("x", span)[0].is_parameter


def test_carets_stand_under_wide_letters():
    before, marked, after = Excerpt("f.py", 1, "\t重さ = a @ b  # c ", 6, 11).parts(str)
    assert (before, marked, after) == ("重さ = ", "a @ b", "  # c")
    assert carets(before, marked) == "       ^^^^^"
    assert carets(before, marked, room=9) == "       ^^"
