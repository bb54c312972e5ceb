"""The rewrites made for speed change no answer."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from assertion.support import failures, only_failure, place, positive
from jax import lax
from jax.interpreters import partial_eval

from jaxcrimes.assertion import First, runtime_assert, with_runtime_assertions


@pytest.mark.parametrize("shape", [(37,), (2, 25)])
def test_halved_reductions_see_every_element(shape):
    def step(x):
        extremes = {"low": x.min(), "high": x.max()}
        runtime_assert(jnp.all(x == 0), "all", extremes)
        runtime_assert(~jnp.any(x != 0), "any")
        runtime_assert(x == 0, "array")

    checked = jax.jit(with_runtime_assertions(lambda xs: lax.map(step, xs)))
    xs = np.zeros((2, *shape), np.float32)
    assert "reduce_by_halving" in str(jax.make_jaxpr(checked)(xs))
    assert not failures(checked(xs)[1])
    for index, value in zip(np.ndindex(shape), [1, -1, np.nan, np.inf] * 32, strict=False):
        bad = xs.copy()
        bad[(1, *index)] = value
        failed = failures(checked(bad)[1])
        assert [place(item)[0] for item in failed] == ["iteration 1"] * 3
        np.testing.assert_equal(float(failed[0].fmt_args["low"]), bad.min())
        np.testing.assert_equal(float(failed[0].fmt_args["high"]), bad.max())


def test_a_reduction_that_the_result_needs_keeps_its_gradient():
    def run(xs):
        def step(x):
            runtime_assert(x.min() > 0, "{top}", {"top": x.max()})
            return x.max()

        return lax.map(step, xs).sum()

    xs = jnp.ones((2, 2, 64)).at[1, 0, 5].set(-1)
    gradient, assertions = jax.vmap(jax.grad(with_runtime_assertions(run), has_aux=True))(xs)
    np.testing.assert_allclose(gradient, jax.vmap(jax.grad(run))(xs))
    assert place(only_failure(assertions)) == ["batch index 1", "iteration 0"]


def bounded_products(x):
    for i in range(12):
        x = 1.25 * x @ jnp.eye(3, k=i % 2)
        element = x[i % 3, -1]
        runtime_assert(element < 20 - i, "{element}", {"element": element})
        runtime_assert(jnp.all(x.astype(jnp.bfloat16) != 0.5 * i) | (jnp.int8(i) >= x[0, 0]))
    return x.sum() + element


@pytest.mark.parametrize("inside", [lambda f: f, jax.jit])
def test_bounds_and_indices_that_arrive_as_data_change_nothing(inside):
    xs = jnp.arange(18.0).reshape(2, 3, 3)
    checked = jax.value_and_grad(with_runtime_assertions(inside(bounded_products)), has_aux=True)
    assert "numbers_as_data" in str(jax.make_jaxpr(checked)(xs[0]))
    (values, found), gradients = jax.jit(jax.vmap(checked))(xs)
    np.testing.assert_allclose(gradients, jax.vmap(jax.grad(bounded_products))(xs), rtol=1e-5)
    for lane, x in enumerate(xs):
        value, expected = with_runtime_assertions(bounded_products)(x)
        own = jax.tree.leaves((values, found))
        np.testing.assert_allclose([a[lane] for a in own], jax.tree.leaves((value, expected)), 1e-5)


def test_a_gpu_gets_none_of_the_forms_made_for_the_cpu():
    def run(x):
        for i in range(20):
            x = positive(x[0, i % 3]) * x
        return lax.map(lambda row: runtime_assert(jnp.all(row < 1)), jnp.tile(x, 20))

    traced = jax.jit(with_runtime_assertions(run)).trace(jnp.ones((3, 3)))
    cpu, gpu = (traced.lower(lowering_platforms=(name,)).as_text() for name in ("cpu", "cuda"))
    for form in ("optimization_barrier", "stablehlo.case", "tensor<30xi1>"):
        assert form in cpu and form not in gpu


def test_a_fenced_chain_keeps_its_values_and_gradients():
    def chain(x):
        for _ in range(20):
            x = positive(x) * 1.01 - 1
        return x

    xs = jnp.array([30.0, 17.0])
    checked = jax.jit(jax.vmap(jax.value_and_grad(with_runtime_assertions(chain), has_aux=True)))
    assert "fusion_fence" in str(jax.make_jaxpr(checked)(xs))
    (values, assertions), gradients = checked(xs)
    np.testing.assert_allclose(values, chain(xs), rtol=1e-4)
    np.testing.assert_allclose(gradients, 1.01**20, rtol=1e-5)
    assert [item.failed() for item in assertions] == [False] * 19 + [True]


def summarising_step(x):
    summary = {"top": x.max(), "ratio": x.std() / x.sum(), "first": x[0], "size": len(x)}
    runtime_assert(
        x[0] > 0, "{top}", summary, fix_fn=lambda _, args: args, fix_args=First(jnp.linalg.norm(x))
    )
    return x.sum()


def by_while(xs):
    return lax.while_loop(lambda i: i < len(xs), lambda i: (summarising_step(xs[i]), i + 1)[1], 0)


def by_scan(xs):
    return lax.map(summarising_step, xs).sum()


@pytest.mark.parametrize(
    "checked",
    [
        with_runtime_assertions(by_scan),
        with_runtime_assertions(by_while),
        with_runtime_assertions(jax.grad(by_scan)),
        jax.grad(with_runtime_assertions(by_scan), has_aux=True),
    ],
)
def test_a_summary_made_after_the_loop_is_that_of_the_reported_iteration(checked):
    good, run = np.arange(1, 13, dtype=np.float32).reshape(4, 3), jax.jit(checked)
    bad = good * np.float32([[1], [-1], [-1], [1]])
    for xs, reported in ((good, 3), (bad, 1)):
        (found,) = run(xs)[1]
        (expected,) = with_runtime_assertions(summarising_step)(jnp.asarray(xs[reported]))[1]
        assert found.failed() == expected.failed()
        values, wanted = (jax.tree.leaves((a.fmt_args, a.fix(None))) for a in (found, expected))
        np.testing.assert_allclose(values, wanted, rtol=1e-5)


def test_a_summary_leaves_the_compiled_loop_and_is_zero_if_that_never_ran():
    checked = jax.jit(with_runtime_assertions(by_scan))
    (loop,) = (eqn for eqn in checked.trace(jnp.ones((2, 3))).jaxpr.eqns if "length" in eqn.params)
    body = loop.params["jaxpr"].jaxpr
    assert "reduce_max" not in str(partial_eval.dce_jaxpr(body, [True] * len(body.outvars))[0])
    assert checked(jnp.ones((0, 3)))[1][0].fmt_args["ratio"] == 0
