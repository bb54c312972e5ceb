"""One entry for each operation that the user wrote, with shapes that are facts."""

import gc

import jax
import jax.numpy as jnp
import pytest
from flax import linen
from jax import lax

from jaxcrimes.shape_tracker import JaxShapeTracker
from jaxcrimes.shape_tracker.recording import PRIMITIVE_OF, Step


def summary(operations):
    return [
        (op.primitive, [i.shape for i in op.inputs], [o.shape for o in op.outputs])
        for op in operations
    ]


def pipeline(x):
    weights = jnp.ones((6, 4))
    noise = jax.random.normal(KEY, (3, 4))
    hidden = x @ weights
    hidden = hidden + noise
    hidden = jax.nn.relu(hidden)
    turned = hidden.T
    cube = turned.reshape(2, 2, 3)
    flat = cube[0]
    flat = flat.at[0].set(1.0)
    pair = jnp.concatenate([flat, flat])
    gram = jnp.einsum("ij,kj->ik", pair, pair)
    gram = lax.exp(gram)
    gram = jax.nn.softmax(gram)
    means = gram.mean(axis=0)
    return jnp.sum(means)


KEY = jax.random.key(0)
PIPELINE = [
    ("broadcast_in_dim", [], [(6, 4)]),
    ("normal", [()], [(3, 4)]),
    ("dot_general", [(3, 6), (6, 4)], [(3, 4)]),
    ("add", [(3, 4), (3, 4)], [(3, 4)]),
    ("relu", [(3, 4)], [(3, 4)]),
    ("transpose", [(3, 4)], [(4, 3)]),
    ("reshape", [(4, 3)], [(2, 2, 3)]),
    ("slice", [(2, 2, 3)], [(2, 3)]),
    ("scatter", [(2, 3)], [(2, 3)]),
    ("concatenate", [(2, 3), (2, 3)], [(4, 3)]),
    ("einsum", [(4, 3), (4, 3)], [(4, 4)]),
    ("exp", [(4, 4)], [(4, 4)]),
    ("softmax", [(4, 4)], [(4, 4)]),
    ("mean", [(4, 4)], [(4,)]),
    ("reduce_sum", [(4,)], [()]),
]
RUNS = {
    "eager": lambda f, x: f(x),
    "jit": lambda f, x: jax.jit(f)(x),
    "vmap": lambda f, x: jax.vmap(f)(jnp.stack([x, x])),
    "grad": lambda f, x: jax.grad(f)(x),
    # The Python number in the carry makes JAX trace the body twice.
    "scan": lambda f, x: lax.scan(lambda c, row: (f(row), None), 0, x[None]),
    "jit of grad": lambda f, x: jax.make_jaxpr(jax.grad(f))(x),
}


@pytest.mark.parametrize("name", RUNS)
def test_each_operation_once_cold_and_warm(name):
    x = jnp.ones((3, 6))
    first = pipeline.__code__.co_firstlineno + 1
    lines = range(first, first + len(PIPELINE))
    if name == "eager":
        jax.clear_caches()
    for _ in ("cold", "warm"):
        with JaxShapeTracker(history_len=0) as tracker:
            RUNS[name](lambda x: pipeline(x), x)
        own = [op for op in tracker.history if op.line in lines]
        assert summary(own) == PIPELINE
        assert [op.line for op in own] == list(lines)
    assert (own[2].file, own[2].source) == (__file__, "hidden = x @ weights")
    assert own[2].outputs[0].dtype == jnp.float32


def test_passes_of_a_loop_are_separate_entries():
    x = jnp.ones(6)
    with JaxShapeTracker() as tracker:
        for _ in range(3):
            x = x[1:]
    assert [op.outputs[0].shape for op in tracker.history] == [(5,), (4,), (3,)]


def test_a_compiled_function_is_one_entry_after_its_inside():
    double = jax.jit(lambda x: {"twice": x * 2})
    x = jnp.ones(3)
    with JaxShapeTracker() as tracker:
        double(x)
        double(x)
    assert summary(tracker.history) == [(n, [(3,)], [(3,)]) for n in ("mul", "jit", "jit")]


def test_operations_after_a_debug_nans_block_are_still_heard():
    x = jnp.ones(3)
    jnp.sin(x)
    with JaxShapeTracker() as tracker:
        jax.nn.logsumexp(x)
        jnp.sin(x)
    assert [op.primitive for op in tracker.history] == ["logsumexp", "sin"]


@pytest.mark.parametrize("run", [lambda f: f(), jax.eval_shape], ids=["eager", "traced"])
def test_outputs_are_never_a_librarys_intermediates(run):
    def calls():
        grids = jnp.meshgrid(jnp.ones(2), jnp.ones(3))
        params = linen.Dense(7).init(KEY, grids[0])
        return jnp.sin(grids[1]), params

    with JaxShapeTracker() as tracker:
        run(calls)
    outputs = {name: shapes for name, _, shapes in summary(tracker.history)}
    assert outputs["meshgrid"] == [(3, 2), (3, 2)]
    assert set(outputs["init"]) <= {(2, 7), (7,)}


@pytest.mark.parametrize("name", ["matmul", "subtract", "true_divide", "maximum", "less", "inner"])
def test_the_named_primitive_is_the_one_jax_binds(name):
    x = jnp.ones((2, 2))
    assert f" = {PRIMITIVE_OF[name]}" in str(jax.make_jaxpr(getattr(jnp, name))(x, x))


@pytest.mark.parametrize(("history_len", "kept"), [(3, 3), (0, 50)])
def test_history_len(history_len, kept):
    x = jnp.ones(3)
    with JaxShapeTracker(history_len) as tracker:
        for _ in range(49):
            x = x + 1
        jnp.sin(x)
    assert len(tracker.history) == kept
    assert tracker.history[-1].primitive == "sin"


def test_a_long_run_forgets_steps_but_not_the_past_of_living_arrays(marked):
    def steps_alive():
        gc.collect()
        return sum(type(item) is Step for item in gc.get_objects())

    before = steps_alive()
    with JaxShapeTracker() as tracker:
        data = jnp.ones((4, 6))[:, 1:]  # origin
        data = (data - 1) / 2
        x = jnp.ones(3)
        for _ in range(20_000):
            x = x + 1
        assert steps_alive() - before < 3000
        assert tracker.origins(data, axis=-1)[0].line == marked("origin")


def test_origins_of_a_tracer_follow_the_data(marked):
    def f(x):
        rows = x[1:]  # rows
        columns = rows[:, 2:]  # columns
        jnp.zeros((3, 4))  # decoy
        result = columns + 1
        seen.extend(tracker.origins(result, axis) for axis in (0, 1, None))
        return result

    seen = []
    with JaxShapeTracker() as tracker:
        jax.jit(f)(jnp.ones((4, 6)))
    assert [found[0].line for found in seen] == [marked(m) for m in ("rows", "columns", "columns")]
    assert marked("decoy") not in [origin.line for found in seen for origin in found]
    assert tracker.origins(jnp.ones(3)) == ()


def test_a_large_pytree_does_not_crowd_out_what_follows_it(marked):
    step = jax.jit(lambda params, x: (params, x.sum(axis=0)))
    params, x = [jnp.ones(2)] * 100, jnp.ones((3, 5))
    step(params, x)
    with JaxShapeTracker() as tracker:
        _, total = step(params, x)  # origin
    assert [origin.line for origin in tracker.origins(total)] == [marked("origin")]
    assert tracker.history[0].inputs[-1].shape == (3, 5)
