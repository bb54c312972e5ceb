"""The follower finds where a value was made, and what a call runs, however they are handed on."""

import runpy
import textwrap

import pytest

from jaxcrimes.evidence.code.expressions import Expression
from jaxcrimes.evidence.code.frames import frames_of
from jaxcrimes.evidence.code.wrappers import callee_of

# Each way gives `got` the value of VALUE.
WAYS = {
    "names": "a = VALUE\nb = a\na = None\ngot = b",
    "list": "box = [0, VALUE]\ngot = box[-1]",
    "dict": "box = {'v': [VALUE]}\ngot = box['v'][0]",
    "dict call": "box = dict(v=VALUE)\ngot = box.get('v')",
    "item store": "box = {}\nbox['v'] = VALUE\ngot = box['v']",
    "store afterwards": "box = {'v': VALUE}\ngot = box['v']\nbox['v'] = 0",
    "store into an older box": "box = {}\nbox['v'] = 0\nbox = {'v': VALUE}\ngot = box['v']",
    "append": "box = []\nbox.append(VALUE)\ngot = box[0]",
    "unpacking": "pair = 0, (VALUE, 1)\n_, (got, _) = pair",
    "loop": "for _, got in enumerate([VALUE]):\n    pass",
    "comprehension": "each = 0\ngot = [each for each in (VALUE,)][0]",
    "helper": "def same(x):\n    return x\nsame(0)\ngot = same(same(VALUE))",
    "helper that packs": "def pack(a, b):\n    return {'b': b}\ngot = pack(0, b=VALUE)['b']",
    "helper of a global": "got = VALUE\ndef read():\n    return got\ngot = read()",
    "star arguments": "def last(a, b):\n    return b\ndef on(*r):\n    return last(*r)\n"
    "got = on(0, VALUE)",
    "partial": "def first(a, b):\n    return a\ngot = functools.partial(first, VALUE)(0)",
    "closure": "def keep(x):\n    return lambda: x\nkeep(0)\ngot = keep(VALUE)()",
    "generator": "def items(x):\n    yield x\ngot = next(items(VALUE))",
    "attribute": "box = types.SimpleNamespace()\nbox.v = VALUE\ngot = box.v",
    "constructor": "got = Box(VALUE).held",
    "method": "box = Box(VALUE)\nBox(0)\ngot = box.read()",
    "recursion nearby": "def f(n):\n    return f(n - 1) if n else 0\nf(2)\ngot = VALUE",
}
PLACES = {
    "in the module": "{}",
    "in a function that has returned": "def make():\n{}\n    return got\ngot = make()",
}
START = """
import functools, types, jax
def scale(n, x):
    return n * x
class Box:
    def __init__(self, v):
        self.held = v
    def read(self):
        return self.held
"""


@pytest.fixture
def used(tmp_path):
    """The expression `got`, as it is read on the program's last line."""

    def used(code):
        (path := tmp_path / "program.py").write_text(f"{START}{code}\nlen(got, 0)\n")
        with pytest.raises(TypeError, match="len") as raised:
            runpy.run_path(str(path))
        call = Expression.running(frames_of(raised.value))
        return call.beside(call.node.args[0])

    return used


def program(place, way, value):
    code = WAYS[way].replace("VALUE", value)
    return PLACES[place].format(code if place == "in the module" else textwrap.indent(code, "    "))


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("way", WAYS)
def test_a_value_is_followed_to_where_it_was_made(used, place, way):
    assert used(program(place, way, "abs(-7)")).made().text == "abs(-7)"


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("way", WAYS)
def test_a_function_keeps_its_wrappers(used, place, way):
    made = "functools.partial(jax.jit(scale, static_argnums=1), 2)"
    callee = callee_of(used(program(place, way, made)))
    assert (callee.name, callee.parameter_at(0)) == ("scale", "x")
    assert [(each.name, each.option("static_argnums")) for each in callee.wrappers] == [("jit", 1)]


@pytest.mark.parametrize(
    ("code", "made"),
    [
        ("got = abs(1) if scale else abs(2)", "abs(1) if scale else abs(2)"),
        ("box = [abs(1)]\nbox.append(abs(2))\ngot = box[-1]", "box"),
        ("got = sorted([abs(2), abs(1)])[0]", "sorted([abs(2), abs(1)])"),
        ("@jax.value_and_grad\ndef loss(x):\n    return 2 * x\n_, got = loss(1.0)", "loss(1.0)"),
        ("for got in range(3):\n    pass", "got"),
        ("got = jax.grad(scale)(1.0, 2.0)", "jax.grad(scale)(1.0, 2.0)"),
        ("a = lambda: a\nfor _ in 'xy':\n    b = a()\n    a = b()\ngot = b", "lambda: a"),
    ],
)
def test_it_invents_no_source(used, code, made):
    assert used(code).made().text == made
