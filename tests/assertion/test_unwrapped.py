"""Without a wrapper, an assertion costs nothing and changes nothing."""

import re
import subprocess
import sys

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from assertion.support import floats, positive
from jax import export, lax

from jaxcrimes.assertion import check_assertions, runtime_assert, with_runtime_assertions


def watch(x):
    runtime_assert(jnp.exp(x) > 0, "{x} {total}", {"x": x, "total": x.sum()})
    return x


def model(check):
    def run(x):
        x = lax.scan(lambda c, _: (jnp.sin(check(c)), None), x, length=3)[0]
        return lax.cond(x.sum() > 0, jax.jit(lambda x: check(x) * 2), jnp.cos, x).sum()

    return run


def optimized(function, x):
    """The operations and their types, without the numbering that tracing leaves behind."""
    text = jax.jit(function).lower(x).compile().as_text()
    return re.findall(r"= (\S+) ([\w-]+)\(", text)


@pytest.mark.parametrize("transform", [lambda f: f, jax.vmap, jax.grad])
def test_the_optimized_program_is_the_same(transform):
    x = jnp.ones((2, 3))
    plain = optimized(transform(model(lambda x: x)), x)
    assert plain
    with_runtime_assertions(watch)(x)  # The hooks are in from here on.
    assert optimized(transform(model(watch)), x) == plain


@pytest.mark.parametrize("wrap", [lambda f: f, with_runtime_assertions])
def test_jit_keeps_its_cpp_dispatch(wrap):
    function, x = jax.jit(wrap(model(watch))), floats(1, 2)
    function(x)
    files = []
    sys.setprofile(lambda frame, event, _: files.append(frame.f_code.co_filename))
    try:
        function(x)
    finally:
        sys.setprofile(None)
    assert not [file for file in files if file.endswith("pjit.py")]


@pytest.mark.parametrize("transform", [lambda f: f, jax.vmap, jax.grad])
def test_it_can_be_exported(transform):
    function = jax.jit(transform(lambda x: jnp.where(check_assertions(), model(watch)(x), 0)))
    symbolic = jax.ShapeDtypeStruct(export.symbolic_shape("n, 3"), jnp.float32)
    loaded = export.deserialize(export.export(function)(symbolic).serialize())
    x = -jnp.ones((2, 3))
    np.testing.assert_allclose(loaded.call(x), function(x), rtol=1e-6)


def test_the_hooks_leave_other_code_alone():
    def other(x):
        x = lax.cond(x > 0, jnp.sin, jnp.cos, x)
        x = x * lax.stop_gradient(lax.while_loop(lambda c: c < 3, lambda c: c + 1, x))
        return lax.scan(lambda c, _: (c * jnp.exp(x), None), x, length=2)[0]

    def text(function):
        return str(jax.make_jaxpr(function)(floats(1, -1)))

    function = jax.vmap(jax.grad(other))
    assert text(lambda x: with_runtime_assertions(function)(x)[0]) == text(function)


def test_a_failure_is_silent():
    assert positive(-1.0) == -1
    assert jax.jit(jax.grad(positive))(-1.0) == 1


def test_importing_starts_no_backend_and_installs_no_hook():
    program = """
from jax._src import xla_bridge
from jax._src.interpreters import batching
from jax.lax import cond_p
stock = batching.fancy_primitive_batchers[cond_p]
import jaxcrimes.assertion
assert not xla_bridge.backends_are_initialized()
assert batching.fancy_primitive_batchers[cond_p] is stock
"""
    subprocess.run([sys.executable, "-c", program], check=True)
