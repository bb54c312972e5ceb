"""Each case: a good input gives the unchecked value and no alarm, a bad input gives one alarm."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from assertion.support import failures, floats, only_failure, positive
from jax import lax

from jaxcrimes.assertion import with_runtime_assertions


def cube(x):
    return positive(x) ** 3


@jax.jit
def only_asserts(x):
    positive(x)


def with_helper(x):
    only_asserts(x)
    return x**3


def scanned(function, **options):
    def run(x):
        return lax.scan(lambda c, s: (c + function(x * s), c), 0.0, floats(1, 2), **options)[0]

    return run


def looped(function):
    def run(x):
        def body(state):
            return state[0] + 1, state[1] + function(x * (state[0] + 1))

        return lax.while_loop(lambda state: state[0] < 2, body, (0, 0.0))[1]

    return run


def mapped(function):
    return lambda x: jax.vmap(function)(jnp.stack([jnp.ones_like(x), x])).sum()


def forward(function):
    return lambda x: jax.jvp(function, (x,), (jnp.ones_like(x),))[1]


def in_while_test(x):
    return lax.while_loop(lambda c: positive(x) + c < 5, lambda c: c + 1, 0.0)


def around_while(x):
    return jnp.sin(x * lax.stop_gradient(looped(cube)(x)))


def invariant(x):
    return lax.scan(lambda c, _: (c * cube(x), None), 1.0, length=2)[0]


def one_branch(x):
    return lax.cond(x < 10, cube, jnp.sin, x)


@jax.custom_jvp
def jvp_primal(x):
    return cube(x)


jvp_primal.defjvp(lambda xs, ts: (jvp_primal(*xs), 7 * ts[0]))


@jax.custom_vjp
def vjp_primal(x):
    return cube(x)


vjp_primal.defvjp(lambda x: (vjp_primal(x), x), lambda x, g: (7 * g * x,))


@jax.custom_jvp
def jvp_rule(x):
    return x**3


jvp_rule.defjvp(lambda xs, ts: (xs[0] ** 3, positive(xs[0]) * ts[0]))


def vjp_rule(in_forward=lambda x: x, in_backward=lambda x: x):
    function = jax.custom_vjp(lambda x: x**3)
    function.defvjp(lambda x: (x**3, in_forward(x)), lambda x, g: (in_backward(x) * g,))
    return function


PLAIN = {
    "eager": cube,
    "helper that only asserts": with_helper,
    "nested jit": jax.jit(jax.jit(cube)),
    "remat": jax.checkpoint(cube),
    "remat of helper": jax.checkpoint(with_helper),
    "scan": scanned(cube),
    "reversed scan": scanned(cube, reverse=True),
    "unrolled scan": scanned(cube, unroll=2),
    "scan of remat": scanned(jax.checkpoint(cube)),
    "loop-invariant": invariant,
    "fori": lambda x: lax.fori_loop(0, 2, lambda i, c: c + cube(x + 0.1 * i), 0.0),
    "cond": one_branch,
    "cond of helper": lambda x: lax.cond(x < 10, with_helper, jnp.sin, x),
    "switch": lambda x: lax.switch((x < 10) * 2, [jnp.sin, lambda x: cube(-x), cube], x),
    "vmap": mapped(cube),
    "vmap of cond": mapped(lambda x: lax.cond(x < 1.5, cube, lambda x: cube(x - 1.25), x)),
    "custom_jvp primal": jvp_primal,
    "custom_vjp primal": vjp_primal,
}
OTHERS = {
    "while": looped(cube),
    "while test": in_while_test,
    "vmap of while": mapped(looped(cube)),
    "jvp": forward(cube),
    "jvp of while": forward(looped(cube)),
    "hessian": jax.hessian(cube),
    "hessian of scan": jax.hessian(scanned(cube)),
    "grad of remat of scan": jax.grad(jax.checkpoint(scanned(cube))),
    "grad of remat of remat": jax.grad(jax.checkpoint(jax.checkpoint(cube))),
    "grad of remat of while": jax.grad(
        jax.checkpoint(lambda x: jnp.sin(x * looped(cube)(lax.stop_gradient(x))))
    ),
    "grad around while": jax.grad(around_while),
    "grad of remat around while": jax.grad(jax.checkpoint(around_while)),
    "grad of scan around while": jax.grad(scanned(around_while)),
    "custom_jvp rule": jax.grad(jvp_rule),
    "custom_jvp rule in scan": jax.grad(scanned(jvp_rule)),
    "custom_vjp forward rule": jax.grad(vjp_rule(in_forward=positive)),
    "custom_vjp backward rule": jax.grad(vjp_rule(in_backward=positive)),
    "backward rule in jit": jax.grad(jax.jit(vjp_rule(in_backward=jax.jit(positive)))),
    "backward rule in remat": jax.grad(jax.checkpoint(vjp_rule(in_backward=positive))),
    "linearize": lambda x: jax.linearize(scanned(cube), x)[1](1.0),
    "lax.map": lambda x: lax.map(cube, jnp.stack([x * x, x]), batch_size=2),
    "platform_dependent": lambda x: lax.platform_dependent(x, cpu=cube, default=cube),
}


def assert_alarm_only_when_bad(checked, unchecked):
    good, bad = jnp.float32(2), jnp.float32(-2)
    for x in (good, bad):
        result, assertions = checked(x)
        np.testing.assert_allclose(result, unchecked(x), rtol=1e-5)
        if x is good:
            assert assertions
            assert not failures(assertions)
        else:
            assert "not positive: -" in str(only_failure(assertions))


@pytest.mark.parametrize("name", [*PLAIN, *OTHERS])
def test_inside_the_wrapper(name):
    function = {**PLAIN, **OTHERS}[name]
    assert_alarm_only_when_bad(jax.jit(with_runtime_assertions(function)), jax.jit(function))


@pytest.mark.parametrize(
    "name",
    ["eager", "nested jit", "scan", "cond", "remat", "vmap of while", "custom_vjp backward rule"],
)
def test_with_no_jit_outside(name):
    function = {**PLAIN, **OTHERS}[name]
    assert_alarm_only_when_bad(with_runtime_assertions(function), function)


@pytest.mark.parametrize("name", PLAIN)
def test_grad_inside_and_outside(name):
    function = PLAIN[name]
    unchecked = jax.jit(jax.grad(function))
    assert_alarm_only_when_bad(jax.jit(with_runtime_assertions(jax.grad(function))), unchecked)
    outside = jax.grad(jax.jit(with_runtime_assertions(function)), has_aux=True)
    assert_alarm_only_when_bad(jax.jit(outside), unchecked)


@pytest.mark.parametrize(
    ("transform", "function"),
    [
        (jax.grad, cube),
        (jax.grad, jvp_primal),
        (jax.grad, vjp_primal),
        (jax.jacrev, vjp_primal),
        (jax.hessian, cube),
        (jax.hessian, jvp_primal),
    ],
)
def test_eager_derivatives_outside(transform, function):
    checked = transform(with_runtime_assertions(function), has_aux=True)
    assert_alarm_only_when_bad(checked, transform(function))


def test_jvp_outside():
    def checked(x):
        return jax.jvp(with_runtime_assertions(cube), (x,), (jnp.ones_like(x),), has_aux=True)[1:]

    assert_alarm_only_when_bad(checked, forward(cube))


@pytest.mark.parametrize("function", [cube, one_branch, looped(cube), vjp_primal])
def test_vmap_outside(function):
    def on_pair(function):
        return lambda x: jax.vmap(function)(jnp.stack([jnp.float32(20), x]))

    assert_alarm_only_when_bad(on_pair(with_runtime_assertions(function)), on_pair(function))


def test_a_function_that_ran_jitted_before_it_was_wrapped():
    step = jax.jit(jax.grad(scanned(with_helper)))
    step(jnp.float32(-2))
    assert_alarm_only_when_bad(with_runtime_assertions(step), step)


def test_a_jaxpr_traced_before_it_was_wrapped():
    traced = jax.make_jaxpr(mapped(looped(cube)))(jnp.float32(1))
    function = jax.extend.core.jaxpr_as_fun(traced)
    assert_alarm_only_when_bad(with_runtime_assertions(function), function)
