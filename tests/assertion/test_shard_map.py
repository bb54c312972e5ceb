"""On the four CPU devices that conftest.py asks for."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from assertion.support import failures, floats, only_failure, place, positive
from jax import lax
from jax.sharding import AxisType, NamedSharding
from jax.sharding import PartitionSpec as P

from jaxcrimes.assertion import check_assertions, runtime_assert, with_runtime_assertions

GOOD = np.arange(1, 9, dtype=np.float32)
BAD = np.where(GOOD == 6, -6, GOOD)


def mesh_of(axis_type=AxisType.Auto):
    return jax.make_mesh((4,), ("data",), axis_types=(axis_type,))


def sharded(body, mesh=None, out_specs=None, **options):
    spec = P("data")
    out_specs = spec if out_specs is None else out_specs
    return jax.shard_map(
        body, mesh=mesh or mesh_of(), in_specs=spec, out_specs=out_specs, **options
    )


def scan(xs):
    return lax.map(positive, xs)


def branch(xs):
    return jax.vmap(lambda x: lax.cond(x < 7, positive, lambda x: positive(x - 6.5), x))(xs)


@pytest.mark.parametrize("check_vma", [True, False])
@pytest.mark.parametrize(
    ("body", "where"),
    [
        (jax.vmap(positive), "batch index 1"),
        (scan, "iteration 1"),
        (jax.jit(scan), "iteration 1"),
        (branch, "batch index 1"),
    ],
)
def test_the_failing_shard_is_named(body, where, check_vma):
    function = sharded(body, check_vma=check_vma)
    checked = jax.jit(with_runtime_assertions(function))
    result, assertions = checked(GOOD)
    np.testing.assert_array_equal(result, jax.jit(function)(GOOD))
    assert not failures(assertions)
    failure = only_failure(checked(BAD)[1])
    assert place(failure) == ["shard 2", where]
    assert failure.fix(None) == -6


@pytest.mark.parametrize(
    "arrange",
    [
        lambda f: with_runtime_assertions(f),
        lambda f: with_runtime_assertions(jax.jit(jax.grad(lambda x: f(x).sum()))),
        lambda f: jax.jit(jax.grad(with_runtime_assertions(lambda x: f(x).sum()), has_aux=True)),
        lambda f: jax.jit(with_runtime_assertions(lambda x: jax.vmap(f)(x[None]))),
        lambda f: jax.jit(with_runtime_assertions(lambda x: lax.map(f, x[None]))),
        lambda f: jax.jit(lambda x: jax.vmap(with_runtime_assertions(f))(x[None])),
    ],
)
def test_under_other_transformations(arrange):
    checked = arrange(sharded(positive))
    assert not failures(checked(GOOD)[1])
    failure = only_failure(checked(BAD)[1])
    assert "shard 2" in place(failure)
    np.testing.assert_array_equal(failure.fix(None), [5, -6])


def test_a_wrapper_inside_shard_map():
    def body(xs):
        return jax.tree.map(lambda leaf: leaf[None], with_runtime_assertions(scan)(xs)[1])

    assert place(only_failure(jax.jit(sharded(body))(BAD))) == ["batch index 2", "iteration 1"]


@pytest.mark.parametrize("function", [lambda mesh: sharded(scan, mesh), lambda mesh: positive])
def test_explicit_axes_around_a_loop(function):
    mesh = mesh_of(AxisType.Explicit)
    with jax.set_mesh(mesh):

        def run(xs):
            positive(jnp.abs(xs))
            return lax.fori_loop(0, 2, lambda _, xs: function(mesh)(xs), xs)

        failure = only_failure(
            jax.jit(with_runtime_assertions(run))(jax.device_put(BAD, P("data")))[1]
        )
        assert place(failure)[0] == "iteration 0"
        assert -6 in np.asarray(failure.fix(None))


def test_pmap():
    checked = with_runtime_assertions(jax.pmap(positive))
    assert not failures(checked(GOOD[:4])[1])
    assert place(only_failure(checked(BAD[4:])[1])) == ["shard 1"]


def countdown(keep_going):
    def body(xs):
        def step(state):
            return state[0] + 1, positive(state[1]) - 1

        start = (jnp.zeros_like(xs, int), xs)
        return lax.while_loop(lambda state: keep_going(*state), step, start)[0]

    return body


@pytest.mark.parametrize(
    ("keep_going", "check_vma", "expected"),
    [
        (lambda n, x: check_assertions(), True, [2, 2, 2, 2]),
        (lambda n, x: check_assertions(like=x), True, [4, 2, 3, 21]),
        # The shards already leave at different times, so waiting for each other would hang.
        (lambda n, x: (n[0] < 9) & check_assertions(), True, [4, 2, 3, 9]),
        (lambda n, x: (n[0] < 9) & check_assertions(), False, [4, 2, 3, 9]),
    ],
)
def test_check_assertions_ends_a_loop(keep_going, check_vma, expected):
    function = sharded(countdown(keep_going), check_vma=check_vma)
    steps, assertions = jax.jit(with_runtime_assertions(function))(floats(3, 1, 2, 20))
    np.testing.assert_array_equal(steps, expected)
    assert failures(assertions)


def test_check_assertions_crosses_the_boundary_both_ways():
    def run(x, xs):
        positive(x)
        inside = sharded(lambda xs: (positive(xs), check_assertions())[1], out_specs=P())(xs)
        return inside, check_assertions()

    checked = jax.jit(with_runtime_assertions(run))
    answers = [checked(*args)[0] for args in [(1.0, GOOD), (-1.0, GOOD), (1.0, BAD)]]
    np.testing.assert_array_equal(answers, [[True, True], [False, False], [False, False]])


@pytest.mark.parametrize(
    ("given", "expected"), [(None, P("data")), (P("data", None), P("data")), (P(), P())]
)
def test_context_sharding_lays_out_the_shard_axis(given, expected):
    def body(xs):
        runtime_assert(jnp.all(xs > 0), "negative")
        return xs

    checked = jax.jit(with_runtime_assertions(sharded(body), context_sharding=given))
    predicate = only_failure(checked(BAD)[1]).predicate
    assert predicate.sharding.is_equivalent_to(NamedSharding(mesh_of(), expected), 1)


def test_context_sharding_must_name_a_mesh_axis():
    with pytest.raises(ValueError, match="names the axis 'model'"):
        jax.jit(with_runtime_assertions(sharded(positive), context_sharding=P("model")))(GOOD)


def test_unwrapped_it_does_nothing():
    function = sharded(lambda xs: jnp.where(check_assertions(xs), positive(xs), 0))
    np.testing.assert_array_equal(function(BAD), BAD)
    np.testing.assert_array_equal(jax.jit(function)(BAD), BAD)
