"""An assertion that cannot be checked raises, warns or is skipped, as the policy says."""

import enum
import warnings

import jax
import jax.numpy as jnp
import pytest
from assertion.support import custom_vjp_of, failures, floats, only_failure, positive
from jax import lax

from jaxcrimes.assertion import InterpreterPolicy, with_runtime_assertions


def solve(x):
    return lax.custom_linear_solve(lambda v: 2 * v, x, lambda _, b: positive(b) / 2)


@jax.custom_vjp
def checks_cotangent(x):
    return 2 * x


checks_cotangent.defvjp(lambda x: (2 * x, None), lambda _, g: (2 * positive(g),))


@jax.custom_jvp
def checks_tangent(x):
    return 2 * x


checks_tangent.defjvp(lambda xs, ts: (2 * xs[0], 2 * positive(ts[0])))


def grad_of_batched_cond(x):
    lanes = jax.vmap(lambda x: lax.cond(x > 0, checks_cotangent, jnp.negative, x))
    return jax.grad(lambda x: lanes(x[None]).sum())(x)


def inside(function):
    return lambda wrap: wrap(function)


def grad_outside(function):
    return lambda wrap: jax.grad(wrap(function), has_aux=True)


CASES = {
    "no rule": (inside(solve), "inside `custom_linear_solve`", 0.5),
    "no rule, in jit": (inside(lambda x: jax.jit(lambda x: solve(x))(x)), "no rule", 0.5),
    "grad outside": (grad_outside(checks_cotangent), "custom derivative rule", 2),
    "grad outside jit": (grad_outside(jax.jit(checks_cotangent)), "custom derivative rule", 2),
    "grad of batched cond": (inside(grad_of_batched_cond), "vmap of a cond", 2),
    "tangents": (inside(jax.grad(checks_tangent)), "tangents in reverse mode", 2),
    "tangents in remat": (inside(jax.grad(jax.checkpoint(checks_tangent))), "tangents in", 2),
    "compiled alone": (
        inside(lambda x: jax.jit(lambda x: positive(x)).lower(x).compile()(x)),
        "compiled on its own",
        1,
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_the_policy_decides(name):
    arrange, words, expected = CASES[name]

    def run(policy):
        return arrange(lambda f: with_runtime_assertions(f, policy))(jnp.float32(1))

    with pytest.raises(NotImplementedError, match=rf"support.py:\d+ .*{words}"):
        run(InterpreterPolicy.RAISE)
    with pytest.warns(UserWarning, match=words):
        assert run(InterpreterPolicy.WARN) == (expected, ())
    with warnings.catch_warnings(action="error"):
        assert run(InterpreterPolicy.SKIP) == (expected, ())


def test_another_library_s_policy_counts_by_its_name():
    theirs = enum.Enum("InterpreterPolicy", ["IGNORE", "WARN", "RAISE"])
    with pytest.raises(NotImplementedError):
        with_runtime_assertions(solve, theirs.RAISE)(1.0)
    with pytest.warns(UserWarning, match="no rule"):
        with_runtime_assertions(solve, theirs.WARN)(1.0)
    with warnings.catch_warnings(action="error"):
        assert with_runtime_assertions(solve, theirs.IGNORE)(1.0) == (0.5, ())


def test_an_unknown_primitive_without_assertions_is_no_problem():
    def run(x):
        return positive(lax.custom_linear_solve(jax.nn.relu, x, lambda _, b: b))

    assert only_failure(with_runtime_assertions(run)(-1.0)[1]).fix(None) == -1


@pytest.mark.parametrize(
    "opaque",
    [
        lambda x: lax.custom_linear_solve(custom_vjp_of(jnp.negative), x, lambda _, b: -b),
        custom_vjp_of(custom_vjp_of(jnp.negative)),
    ],
)
def test_a_batched_cond_around_a_custom_derivative_that_cannot_be_reached(opaque):
    def lane(x):
        return lax.cond(x < 0, lambda x: positive(opaque(x)), positive, x)

    result, assertions = with_runtime_assertions(jax.vmap(jax.vmap(lane)))(floats(-1, 2)[None])
    assert (result.tolist(), failures(assertions)) == ([[1, 2]], [])


def test_tangents_are_checked_in_forward_mode():
    checked = with_runtime_assertions(lambda t: jax.jvp(checks_tangent, (1.0,), (t,)))
    assert not failures(checked(1.0)[1])
    assert failures(checked(-1.0)[1])


def test_a_rule_that_an_outer_grad_traced_first_is_still_collected():
    function = jax.custom_vjp(jnp.sin)
    function.defvjp(lambda x: (jnp.sin(x), jax.jit(positive)(x)), lambda x, g: (g,))
    step = jax.jit(function)
    jax.grad(with_runtime_assertions(step, InterpreterPolicy.SKIP), has_aux=True)(-1.0)
    assert failures(with_runtime_assertions(jax.grad(step), InterpreterPolicy.SKIP)(-1.0)[1])


@pytest.mark.parametrize("transform", [lambda f: f, jax.jit])
@pytest.mark.parametrize(
    ("flag", "build"),
    [
        ("jax_scan3", lambda: lambda x: lax.scan(lambda c, _: (positive(c), None), x, length=2)[0]),
        ("jax_remat3", lambda: jax.checkpoint(lambda x: positive(x))),
        ("jax_custom_vjp3", lambda: custom_vjp_of(positive)),
    ],
)
def test_jax_s_experimental_flags_lose_nothing(flag, build, transform):
    jax.config.update(flag, True)
    try:
        checked = transform(with_runtime_assertions(build()))
        assert not failures(checked(floats(1)[0])[1])
        assert failures(checked(floats(-1)[0])[1])
    finally:
        jax.config.update(flag, False)
