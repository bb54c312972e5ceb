"""Assertions under each transformation: the short set to run on every JAX, old or new.

Each case: a good input gives the unchecked value and no alarm, a bad input gives one alarm.
"""

import contextlib
import os
import subprocess
import sys

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from assertion.support import failures, floats, only_failure, place, positive
from jax import lax
from jax.sharding import Mesh
from jax.sharding import PartitionSpec as P

from jaxcrimes._jax_compat.capabilities import SWITCH
from jaxcrimes._jax_compat.hoisting import jax_hoists
from jaxcrimes.assertion import check_assertions, with_runtime_assertions

WITHOUT_CAPABILITIES = os.environ.get(SWITCH) == "all"


def refused_if(condition, words):
    if condition:
        return pytest.raises(NotImplementedError, match=words)
    return contextlib.nullcontext()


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


def sharded(function, **options):
    def run(x):
        mesh = Mesh(jax.devices(), "d")
        blocks = jax.shard_map(function, mesh=mesh, in_specs=P("d"), out_specs=P("d"), **options)
        return blocks(jnp.ones(8).at[5].set(x)).sum()

    return run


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
    "shard_map": sharded(jax.vmap(cube)),
    "shard_map of scan": sharded(lambda xs: lax.map(cube, xs)),
    "grad of shard_map of scan": jax.grad(sharded(lambda xs: lax.map(cube, xs), check_vma=False)),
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
    lost = name == "custom_jvp rule in scan" and WITHOUT_CAPABILITIES and jax_hoists()
    with refused_if(lost, "inside any scan too"):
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


@pytest.mark.parametrize("transform", [jax.grad, lambda f: jax.grad(jax.checkpoint(f))])
def test_a_differentiated_scan_neither_moves_nor_drops_an_assertion(transform):
    def run(x):
        never = lax.scan(lambda c, _: (c * positive(x), None), 1.0, length=0)[0]
        unused = lax.scan(lambda c, s: (c * x, (one_branch(s * x), None)[1]), x, floats(-1, 2, 3))
        return never + unused[0]

    failure = only_failure(jax.jit(with_runtime_assertions(transform(run)))(-1.0)[1])
    assert (failure.fix(None), place(failure)) == (-2, ["iteration 1"])


def test_each_lane_of_a_while_stops_at_its_own_first_failure():
    def count_down(x):
        def body(state):
            return state[0] + 1, positive(state[1]) - 1

        return lax.while_loop(lambda state: (state[0] < 4) & check_assertions(), body, (0, x))[0]

    steps, assertions = with_runtime_assertions(jax.vmap(count_down))(floats(4, 1.5, -1))
    assert steps.tolist() == [4, 3, 1]
    assert place(only_failure(assertions)) == ["batch index 1", "iteration 2"]


def test_check_assertions_steers_a_differentiated_scan():
    def total(weight):
        def step(carry, x):
            return jnp.where(check_assertions(), carry + weight * positive(x), carry), None

        return lax.scan(step, 0.0, floats(1, -2, 4))[0]

    assert with_runtime_assertions(jax.grad(total))(1.0)[0] == -1


def test_a_batched_while_leaves_shared_results_unbatched():
    def run(x):
        return lax.while_loop(lambda s: s[0] < 2, lambda s: (s[0] + 1, positive(s[1])), (0, x))

    (steps, _), assertions = with_runtime_assertions(jax.vmap(run, out_axes=(None, 0)))(-floats(1))
    assert (steps, len(failures(assertions))) == (2, 1)


def test_a_python_if_needs_no_jit():
    assert with_runtime_assertions(lambda x: cube(x) if x > 0 else -x)(floats(-2))[1] == ()


def test_a_wrapped_function_can_be_exported():
    checked = with_runtime_assertions(jax.grad(scanned(one_branch)))
    exported = jax.export.export(jax.jit(lambda x: checked(x)[1][0].predicate))(floats(1)[0])
    loaded = jax.export.deserialize(exported.serialize())
    assert [loaded.call(x) for x in floats(1, -1)] == [True, False]


def test_compile_time_evaluation_does_not_swallow_it():
    def run():
        with jax.ensure_compile_time_eval():
            positive(jnp.float32(-1))

    with refused_if(WITHOUT_CAPABILITIES, "at compile time"):
        assert failures(with_runtime_assertions(jax.jit(run))()[1])


@pytest.mark.skipif(WITHOUT_CAPABILITIES, reason="this is that run")
def test_all_of_these_without_capabilities():
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", __file__]
    run = subprocess.run(command, env={**os.environ, SWITCH: "all"}, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout
