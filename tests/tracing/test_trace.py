"""`jaxcrimes.trace`. A comment such as `# body` names a line for the test to look up."""

import dataclasses
import functools
import gc
import linecache
import os
import subprocess
import sys
import weakref

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

import jaxcrimes

pytestmark = pytest.mark.filterwarnings("error")
X = np.ones(3, np.float32)


def at(trace, label):
    """The line with this comment, or None if it did not run."""
    assert not trace.failed_rules
    lines = (x for x in trace.lines if linecache.getline(x.file, x.line).endswith(f"# {label}\n"))
    return next(lines, None)


def kinds(line):
    return {value.name: (value.traced, value.shape, value.dtype) for value in line.values}


def test_a_python_loop_adds_its_body_each_time_a_scan_once_and_a_print_nothing(capsys):
    def settle(x):
        print("tracing")  # print
        for step in range(200):  # for
            x = jnp.sin(x) if step >= 0 else x  # unrolled

        def body(y, _):
            return jnp.cos(y), None  # body

        x, _ = lax.scan(body, x, length=200)  # scan
        return lax.fori_loop(0, 9, lambda _, y: y, x)  # fori

    trace = jaxcrimes.trace(settle, X)
    found = {
        label: (at(trace, label).runs, at(trace, label).operations)
        for label in ("print", "for", "unrolled", "body", "scan", "fori")
    }
    assert found == {
        "print": (1, ()),
        "for": (200, ()),
        "unrolled": (200, ("sin",) * 200),
        "body": (1, ("cos",)),
        "scan": (1, ("scan",)),
        "fori": (1, ("scan",)),
    }
    assert kinds(at(trace, "unrolled")) == {
        "x": (True, (3,), "float32"),
        "step": (False, None, None),
    }
    assert capsys.readouterr().out == "tracing\n"
    assert at(trace, "print").printed == "tracing"
    assert "200 \N{MULTIPLICATION SIGN} sin" in str(trace)
    assert "step=0 ... 199" in str(trace)


def test_a_statement_over_several_lines_runs_once():
    def spread(x):
        with jax.named_scope("here"):  # with
            y = jnp.add(  # first
                jnp.sin(x),  # second
                x,
            )
        return [jnp.exp(y) for _ in range(4)]  # comprehension

    trace = jaxcrimes.trace(spread, X)
    assert {line.runs for line in trace.lines} == {1}
    assert [at(trace, label).operations for label in ("first", "second", "comprehension")] == [
        ("add",),
        ("sin",),
        ("exp",) * 4,
    ]


def test_helpers_and_the_bodies_of_transformations_are_followed():
    def row(r):
        return jnp.tanh(r)  # vmap

    def loss(v):
        return jnp.sin(v).sum()  # grad

    def yes(v):
        return jnp.exp(v)  # cond

    def model(x):
        y = jax.grad(loss)(jax.vmap(row)(x))
        return lax.cond(x[0, 0] > 0, yes, jnp.negative, y)  # call

    trace = jaxcrimes.trace(model, jax.ShapeDtypeStruct((8, 3), jnp.float32))
    assert at(trace, "vmap").operations == ("tanh",)
    assert kinds(at(trace, "vmap"))["r"] == (True, (3,), "float32")
    assert {"sin", "cos"} <= set(at(trace, "grad").operations)
    assert at(trace, "cond").operations == ("exp",)
    assert at(trace, "call").operations[-1] == "cond"


def guilty(v):
    w = jnp.sin(v)  # before
    if w.sum() > 0:  # crime
        w = -w  # after
    return w


def innocent(v):
    return jnp.exp(v)  # innocent


@pytest.mark.parametrize(
    "caller",
    [
        guilty,
        jax.jit(guilty),
        lambda x: jax.jit(jax.vmap(guilty))(x),
        lambda x: jax.vmap(guilty)(x),
        jax.jit(lambda x: lax.scan(lambda c, _: (guilty(c), None), x, length=2)),
        lambda x: jax.jit(innocent)(x) + guilty(x),
        lambda x: lax.switch(x[0].astype(int), [innocent, guilty], x),
    ],
)
def test_it_stops_at_the_crime_with_the_operations_before_it(caller):
    trace = jaxcrimes.trace(caller, X)
    assert [(f.crime, f.line) for f in trace.findings] == [("branching", at(trace, "crime").line)]
    assert (at(trace, "before").runs, at(trace, "before").operations) == (1, ("sin",))
    assert at(trace, "after") is None
    assert at(trace, "innocent") is None or at(trace, "innocent").operations == ("exp",)
    assert "✗ Crime 2" in str(trace)


def test_a_body_that_returned_keeps_its_operations_when_scan_refuses_it():
    def grow(carry, _):
        return jnp.concatenate([carry, carry]), None  # body

    trace = jaxcrimes.trace(lambda x: lax.scan(grow, x, length=2), X)
    assert trace.stop.exception == "TypeError"
    assert at(trace, "body").operations == ("concatenate",)


def test_a_warm_jitted_function_keeps_its_static_arguments_and_pytrees_are_opened():
    @jax.tree_util.register_dataclass
    @dataclasses.dataclass
    class Layer:
        w: jax.Array

    @functools.partial(jax.jit, static_argnames="n")
    def repeat(params, rate, n):  # def
        x = params["layer"].w
        for _ in range(n):
            x = jnp.sin(x)  # body
        return x * rate

    arguments = {"layer": Layer(X)}, 0.5
    repeat(*arguments, n=4)
    for _ in range(2):
        trace = jaxcrimes.trace(repeat, *arguments, n=4)
        assert at(trace, "body").operations == ("sin",) * 4
        assert kinds(at(trace, "def")) == {
            "params['layer'].w": (True, (3,), "float32"),
            "rate": (True, (), "float32"),
            "n": (False, None, None),
        }


@pytest.mark.parametrize("wrap", [lambda f: f, jax.jit])
@pytest.mark.parametrize("fails", [False, True])
def test_no_tracer_is_held_afterwards(wrap, fails):
    seen = weakref.WeakValueDictionary()

    def function(x):
        y = x + 1
        seen[id(y)] = y
        return float(y[0]) if fails else y

    previous = sys.gettrace()
    trace = jaxcrimes.trace(wrap(function), X)
    gc.collect()
    assert not seen
    assert bool(trace.stop) == fails
    assert sys.gettrace() is previous


def test_an_error_that_is_no_crime_is_shown_and_a_users_text_stays_text():
    def broken(x, label):
        print(label)
        raise KeyError(label)

    trace = jaxcrimes.trace(broken, X, "<script>\x1b[2J")
    assert trace.is_unexplained and trace.stop.exception == "KeyError"
    assert "&lt;script&gt;" in trace._repr_html_()
    assert "<script>" not in trace._repr_html_()
    assert "\x1b" not in str(trace)
    with pytest.raises(TypeError, match=r"`broken\(x, label\)` cannot be called with 1 argument"):
        jaxcrimes.trace(broken, X)
    with pytest.raises(TypeError, match=r"not trace\(f\(x\)\)"):
        jaxcrimes.trace(X)


@pytest.mark.slow
@pytest.mark.thorough
def test_all_of_this_holds_without_jaxs_private_parts():
    command = [sys.executable, "-m", "pytest", "-q", __file__, "-m", "not slow"]
    environment = os.environ | {"JAXCRIMES_WITHOUT": "all"}
    run = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout


def test_a_generator_counts_its_passes():
    def scaled(x):
        for factor in range(3):  # for
            yield x * factor  # yield

    trace = jaxcrimes.trace(lambda x: list(scaled(x)), X)
    assert (at(trace, "for").runs, at(trace, "yield").operations) == (3, ("mul",) * 3)


def test_a_graph_that_cannot_be_had_again_is_not_called_empty():
    once = iter([1])

    @jax.jit
    def spent(x):
        y = x * next(once)  # product
        return float(y[0])

    assert not at(jaxcrimes.trace(spent, X), "product").counted
