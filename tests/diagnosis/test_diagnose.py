import functools
import sys

import jax
import jax.numpy as jnp
import pytest

import jaxcrimes
from jaxcrimes.diagnosis import Investigation


def crimes(fn, *args, **kwargs):
    return [finding.crime for finding in jaxcrimes.diagnose(fn, *args, **kwargs)]


def repeat(x, times, activation=jnp.tanh, label="plain"):
    for _ in range(times):
        x = activation(x)
    return x, label


def test_numbers_are_traced_and_other_arguments_are_not():
    (finding,) = jaxcrimes.diagnose(repeat, jnp.ones(2), 3, jnp.sin, label="wavy")
    assert (finding.crime, finding.file) == ("loops", __file__)
    assert "the argument `times` of `repeat`" in finding.message
    assert crimes(functools.partial(repeat, times=3), jnp.ones(2), label="wavy") == []


def test_a_jitted_function_keeps_its_static_arguments():
    assert crimes(jax.jit(lambda x, n: repeat(x, n)[0], static_argnums=1), 1.0, 3) == []


def test_a_warm_cache_hides_nothing_and_is_kept():
    calls = []

    @jax.jit
    def logged(x):
        calls.append("called")
        return x

    tracer = sys.gettrace()
    logged(1.0)
    assert crimes(logged, 1.0) == crimes(lambda x: logged(x), 1.0) == ["side-effects"]
    logged(1.0)
    assert len(calls) == 3
    assert sys.gettrace() is tracer


def test_an_error_that_is_no_crime_is_raised():
    with pytest.raises(ZeroDivisionError):
        jaxcrimes.diagnose(lambda x: 1 / 0, 1.0)
    with pytest.raises(TypeError, match=r"diagnose\(f, x\)"):
        jaxcrimes.diagnose(jnp.ones(2))


def test_the_line_that_stored_a_leak_is_found_without_having_watched_it():
    class Robot:
        def __init__(self):
            self.pose, self.log = None, []

        def remember(self, value):
            self.log.append(value)

        def move(self, x):
            steps = []
            steps.append(x + 1)
            self.remember(2 * x)
            self.pose = steps[0]
            return x

    robot = Robot()
    jax.jit(robot.move)(1.0)
    for use, store in (
        (lambda: float(robot.pose), "self.pose = steps[0]"),
        (lambda: robot.log[0] + 1, "self.log.append(value)"),
    ):
        with pytest.raises(Exception, match=r"[Tt]racer"), Investigation() as investigation:
            use()
        assert [f.excerpt.text.strip() for f in investigation.findings] == [store]
