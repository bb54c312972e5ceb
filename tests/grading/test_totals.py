"""Arithmetic, memory and steps, on programs small enough to count by hand."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

from jaxcrimes.evidence.programs.totals import totals_of

GUESS = 1000


def figures(function, *shapes):
    inputs = [jax.ShapeDtypeStruct(shape, np.float32) for shape in shapes]
    totals = totals_of(jax.make_jaxpr(function)(*inputs), GUESS)
    return totals.arithmetic.total(), totals.memory, totals.steps.total()


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (lambda x: jnp.sin(jnp.cos(x)), (200, 400, 2)),
        (lambda x: jax.jit(jnp.sin)(x.T.reshape(-1)), (100, 400, 1)),
        (lambda x: jnp.sin(x) + jnp.cos(x), (300, 800, 3)),
        (lambda x: x @ x, (1000, 400, 1)),
        (lambda x: jnp.einsum("ij,jk->ik", x, x), (1000, 400, 1)),
        (lambda x: (x @ x, jnp.sin(x))[1], (100, 400, 1)),
        (lambda x: jnp.stack([jnp.sin(row) for row in x]), (100, 400, 10)),
        (lambda x: lax.map(jnp.sin, x), (100, 440, 10)),
        (lambda x: lax.map(lambda row: lax.map(jnp.sin, row), x), (100, 444, 100)),
    ],
)
def test_figures(function, expected):
    assert figures(function, (10, 10)) == expected


def test_a_cond_costs_what_its_dearer_branch_does():
    def choose(x, p):
        return lax.cond(p > 0, lambda: x @ x, lambda: -x)

    assert figures(choose, (10, 10), ())[0] == 1001


@pytest.mark.parametrize(
    ("start", "goes_on", "stride", "passes"),
    [
        (0, lambda i, x: i < 50, 1, 50),
        (50, lambda i, x: i > 0, -2, 25),
        (1, lambda i, x: jnp.logical_and(x[0] > 0, i <= 7), 1, 7),
        (0, lambda i, x: x[0] > 0, 1, GUESS),
        (0, lambda i, x: i < x[0], 1, GUESS),
    ],
)
def test_a_while_loop_counts_the_passes_that_its_counter_allows(start, goes_on, stride, passes):
    def loop(x):
        return lax.while_loop(lambda s: goes_on(*s), lambda s: (s[0] + stride, -s[1]), (start, x))

    assert figures(loop, (10,))[2] == 2 * passes


def test_memory_counts_what_a_gradient_saves_and_what_a_checkpoint_spares():
    def step(x, _):
        return jnp.sin(jnp.sin(jnp.sin(x))), None

    def run(body, steps):
        return lambda x, _=None: lax.scan(body, x, length=steps)

    def memory(loop):
        return figures(jax.grad(lambda x: loop(x)[0].sum()), (100,))[1] / 400

    assert figures(run(step, 400), (100,))[1] == 400
    assert 1200 <= memory(run(step, 400)) < 1210
    assert 400 <= memory(run(jax.checkpoint(step), 400)) < 410
    assert 80 <= memory(run(jax.checkpoint(run(step, 20)), 20)) < 90


def test_a_shard_map_counts_the_work_of_every_device():
    mesh = jax.sharding.AbstractMesh((4,), ("rows",), (jax.sharding.AxisType.Auto,))

    def on_devices(spec):
        return jax.shard_map(jnp.sin, mesh=mesh, in_specs=spec, out_specs=spec)

    assert figures(on_devices(jax.P("rows")), (100,)) == (100, 400, 1)
    assert figures(on_devices(jax.P()), (100,)) == (400, 1600, 1)
