"""The documented surface: signatures, `RuntimeAssertion`, messages and bad input."""

import enum
import inspect
import pickle

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from assertion.support import floats, only_failure, positive

from jaxcrimes.assertion import (
    NO_ARGS,
    Fix,
    InterpreterPolicy,
    Largest,
    RuntimeAssertion,
    check_assertions,
    runtime_assert,
    with_runtime_assertions,
)

REQUIRED = inspect.Parameter.empty


def recorded(*args, **kwargs):
    (assertion,) = with_runtime_assertions(runtime_assert)(*args, **kwargs)[1]
    return assertion


def test_signatures_and_defaults():
    def defaults(function):
        return [(name, p.default) for name, p in inspect.signature(function).parameters.items()]

    assert defaults(runtime_assert) == [
        ("predicate", REQUIRED),
        ("message", ""),
        ("fmt_args", None),
        ("exception_type", AssertionError),
        ("static_info", None),
        ("fix_fn", None),
        ("fix_args", NO_ARGS),
    ]
    assert defaults(with_runtime_assertions) == [
        ("fn", REQUIRED),
        ("policy", InterpreterPolicy.RAISE),
        ("context_sharding", None),
    ]
    assert defaults(check_assertions) == [("like", None)]
    assert InterpreterPolicy.IGNORE is InterpreterPolicy.SKIP
    assert Fix[int, str].__args__ == (int, str, int)


def test_attributes_survive_jit():
    def grow(state, args):
        return state + args["by"][0] + args["by"][1]["more"]

    def run(x):
        info = {"tags": ["unhashable"], "table": np.arange(3)}
        runtime_assert(
            x > 0, "got {x}", {"x": x}, ValueError, info, grow, {"by": (x, {"more": 10})}
        )

    assertion = only_failure(jax.jit(with_runtime_assertions(run))(-1.5)[1])
    assert assertion.predicate.shape == ()
    assert (assertion.message, assertion.fmt_args) == ("got {x}", {"x": -1.5})
    assert assertion.static_info["tags"] == ["unhashable"]
    assert (assertion.exception_type, assertion.fix_fn) == (ValueError, grow)
    assert assertion.fix(100) == 108.5
    assert (assertion.valid(), assertion.failed()) == (False, True)
    assert type(assertion.exception) is ValueError
    with pytest.raises(ValueError, match=r"^got -1.5\n  at .*test_api.py:\d+$"):
        assertion.check()


def test_a_passing_assertion():
    assertion = recorded(np.array([True, True]))
    assert (assertion.valid(), assertion.failed(), assertion.check()) == (True, False, None)
    assert (assertion.fix_fn, assertion.fix_args, assertion.fmt_args) == (None, NO_ARGS, {})


def test_fix_without_a_function_is_chained_from_the_failure():
    with pytest.raises(NotImplementedError, match="no fix_fn") as caught:
        recorded(False, "broken", exception_type=KeyError).fix(0)
    assert type(caught.value.__cause__) is KeyError


def test_none_is_an_argument_and_no_args_is_not():
    assert recorded(False, fix_fn=lambda state, args: (state, args), fix_args=None).fix(1) == (
        1,
        None,
    )
    with pytest.raises(AssertionError, match="no fix_args"):
        recorded(False, fix_fn=max).fix(1)


def test_a_python_number_of_any_size_reaches_the_fix():
    assertion = recorded(False, "{x}", {"x": 1}, fix_fn=lambda _, args: args, fix_args=[2, 10**40])
    assert assertion.fix(None) == [2, 10**40]


def test_it_is_a_pytree_whose_structure_is_stable():
    def run(x):
        runtime_assert(x > 0, "{x}", {"x": x}, static_info={"sizes": [1]})

    first, second = (with_runtime_assertions(run)(x)[1][0] for x in (1.0, -2.0))
    stacked = jax.tree.map(lambda *leaves: jnp.stack(leaves), first, second)
    assert str(jax.jit(lambda same: same)(stacked)).endswith("batch index 1")
    assert str(jax.tree.map(lambda leaf: leaf[1], stacked)) == str(second)
    assert str(pickle.loads(pickle.dumps(second))) == str(second)


def test_it_can_be_built_by_hand():
    assertion = RuntimeAssertion(jnp.array(False), "got {x}", {"x": jnp.array(3)})
    assert str(jax.jit(lambda same: same)(assertion)) == "got 3"


def test_asking_while_traced_says_what_to_do():
    def run(x):
        with_runtime_assertions(positive)(x)[1][0].check()

    with pytest.raises(TypeError, match="inspect it outside"):
        jax.jit(run)(1.0)


@pytest.mark.parametrize(
    ("message", "fmt_args", "expected"),
    [
        ("a set {1, 2} and {x} and {", None, "a set {1, 2} and {x} and {"),
        ("{{x}}", {}, "{{x}}"),
        ("{{x}} is {x}", {"x": np.float32(0.1)}, "{x} is 0.1"),
        ("{x:.2f}|{n:03d}|{x!r}", {"x": np.float32(0.1), "n": np.int32(7)}, "0.10|007|0.1"),
        ("{x:.1f} {x[1]} {x.shape}", {"x": np.float32([1, 2])}, "[1.0 2.0] 2.0 (2,)"),
        ("{x:.1f}", {"x": np.array(1.5, jnp.bfloat16)}, "1.5"),
        ("{n} {x}", {"n": 10**12, "x": 1e-60}, "1000000000000 1e-60"),
        ("{p} {p[w]:.0%}", {"p": {"w": np.float32(0.5)}}, "{'w': 0.5} 50%"),
        ("{x:{width}}|", {"x": np.int32(1), "width": 3}, "  1|"),
        ("", None, "Runtime assertion failed"),
    ],
)
def test_messages(message, fmt_args, expected):
    assert str(recorded(False, message, fmt_args)).splitlines()[0] == expected


@pytest.mark.parametrize(
    "message", ["{x} is over {'rows': 8}", "{y}", "{}", "{x", "x}", "{x:d}", "{x[5]}", "{x.y}"]
)
def test_a_message_that_cannot_be_filled_in_is_shown_as_it_is(message):
    fmt_args = {"x": np.float32([1, 2])}
    runtime_assert(True, message, fmt_args)
    passed, failed = (recorded(outcome, message, fmt_args, KeyError) for outcome in (True, False))
    assert passed.check() is None
    assert str(passed).splitlines()[0] == message
    with pytest.raises(KeyError) as caught:
        failed.check()
    assert caught.value.args[0].splitlines()[:2] == [message, "  x = [1. 2.]"]


@pytest.mark.parametrize(("message", "fmt_args"), [("{layer} {x}", {"x": 1}), ("{layer} 1", None)])
def test_a_placeholder_may_name_static_info(message, fmt_args):
    assert str(recorded(False, message, fmt_args, static_info={"layer": "relu"})).startswith(
        "relu 1"
    )


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({"predicate": np.float32(1)}, TypeError, "boolean predicate, not an array of float32"),
        ({"predicate": 1}, TypeError, "boolean predicate"),
        ({"predicate": None}, TypeError, "boolean predicate"),
        ({"predicate": (True, "message")}, TypeError, "not a tuple"),
        ({"message": 3}, TypeError, "message to be a string"),
        ({"fmt_args": [1]}, TypeError, "fmt_args to be a dict"),
        ({"fmt_args": {"name": "relu"}}, TypeError, r"fmt_args\['name'\].*static_info"),
        ({"fmt_args": {"x": np.array(["a"])}}, TypeError, r"fmt_args\['x'\]"),
        ({"fix_args": {"a": [1, object()]}}, TypeError, r"fix_args\['a'\]\[1\]"),
        ({"fix_args": Largest(1j)}, TypeError, "Largest needs real numbers"),
        ({"fix_args": [Largest("8")]}, TypeError, "Largest needs real numbers"),
        ({"fix_fn": "grow"}, TypeError, "fix_fn to be callable"),
        ({"exception_type": ValueError("x")}, TypeError, "an exception class"),
        ({"static_info": "layer"}, TypeError, "static_info to be a dict"),
    ],
)
@pytest.mark.parametrize("wrap", [lambda f: f, with_runtime_assertions])
def test_bad_input_fails_at_the_call(arguments, error, words, wrap):
    with pytest.raises(error, match=words):
        wrap(lambda: runtime_assert(**{"predicate": True, **arguments}))()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"fn": None}, "needs a function"),
        ({"fn": positive, "policy": "warn"}, "InterpreterPolicy"),
        ({"fn": positive, "policy": enum.Enum("Mode", "LOG").LOG}, "named RAISE.*Mode.LOG"),
        ({"fn": positive, "context_sharding": "data"}, "PartitionSpec"),
    ],
)
def test_bad_wrapper_arguments(arguments, words):
    with pytest.raises(TypeError, match=words):
        with_runtime_assertions(**arguments)


def test_a_ref_is_not_a_value():
    with pytest.raises(TypeError, match=r"ref\[\.\.\.\]"):
        runtime_assert(True, "{r}", {"r": jax.new_ref(floats(1))})
