"""What the assertion tests share."""

import jax
import jax.numpy as jnp

from jaxcrimes.assertion import First, runtime_assert


def positive(x):
    runtime_assert(x > 0, "not positive: {x}", {"x": x}, fix_fn=lambda _, x: x, fix_args=First(x))
    return x


def custom_vjp_of(function):
    custom = jax.custom_vjp(function)
    custom.defvjp(lambda x: (custom(x), None), lambda _, g: (g,))
    return custom


def failures(assertions):
    return [assertion for assertion in assertions if assertion.failed()]


def only_failure(assertions):
    (failure,) = failures(assertions)
    return failure


def place(assertion):
    """The part of the report after the file and line."""
    return str(assertion).splitlines()[-1].split(", ")[1:]


def floats(*values):
    return jnp.array(values, jnp.float32)
