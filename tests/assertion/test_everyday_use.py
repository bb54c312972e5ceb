"""The wrapper among the other things that a JAX program does."""

import concurrent.futures
import functools
import gc
import threading
import weakref

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
from assertion.support import failures, floats, only_failure, place, positive
from jax import lax
from jax.experimental import io_callback
from jax.experimental.ode import odeint

from jaxcrimes.assertion import check_assertions, runtime_assert, with_runtime_assertions


def test_python_control_flow_and_any_arguments_work_without_jit():
    @with_runtime_assertions
    def run(x, mode, *, function, fn=2):
        """Doc."""
        while x.sum() > 0 and mode == "down" and check_assertions():
            x = function(x) - fn
        return {"mode": mode, "left": x[x < 0], "n": int(x[0])}

    result, assertions = run(floats(3), "down", function=positive, fn=2)
    assert (result["mode"], result["n"], len(assertions)) == ("down", -1, 2)
    assert (run.__name__, run.__doc__) == ("run", "Doc.")


def test_python_if_under_an_eager_grad():
    @jax.custom_jvp
    def magnitude(x):
        return x if x > 0 else -x

    magnitude.defjvp(lambda xs, ts: (magnitude(*xs), ts[0] if xs[0] > 0 else -ts[0]))

    def run(x):
        return magnitude(positive(x)) if x < 5 else x

    for checked in (
        with_runtime_assertions(jax.grad(run)),
        jax.grad(with_runtime_assertions(run), has_aux=True),
    ):
        gradient, assertions = checked(-2.0)
        assert (gradient, len(failures(assertions))) == (-1, 1)


def test_an_inner_wrapper_keeps_its_assertions():
    def outer(x):
        return positive(with_runtime_assertions(positive)(-x)[1][0].predicate + x)

    assert [item.valid() for item in jax.jit(with_runtime_assertions(outer))(2.0)[1]] == [True]


def test_an_exception_leaves_nothing_behind():
    with pytest.raises(ZeroDivisionError):
        with_runtime_assertions(lambda: (positive(-1.0), 1 / 0))()
    assert check_assertions()
    assert not jax.make_jaxpr(positive)(1.0).effects


def test_threads_do_not_mix():
    barrier = threading.Barrier(2, timeout=60)

    @with_runtime_assertions
    def run(x):
        barrier.wait()
        positive(x)
        barrier.wait()

    with concurrent.futures.ThreadPoolExecutor(2) as pool:
        outcomes = [[item.valid() for item in found] for _, found in pool.map(run, [1.0, -1.0])]
    assert outcomes == [[True], [False]]


def test_donation_still_happens_and_spares_the_report():
    step = jax.jit(lambda x: positive(x) + 1, donate_argnums=0)
    x = floats(-1, 2)
    _, assertions = with_runtime_assertions(lambda x: step(positive(x)))(x)
    assert x.is_deleted()
    assert [str(item).splitlines()[0] for item in assertions] == ["not positive: [-1.  2.]"] * 2


@pytest.mark.parametrize("transform", [lambda f: f, jax.jit])
def test_refs_are_written_once(transform):
    total = jax.new_ref(jnp.float32(3))

    @jax.jit
    def spend(ref):
        def body(_, carry):
            ref[...] -= 2
            return lax.cond(carry, lambda: positive(ref[...]) < 9, lambda: carry)

        lax.fori_loop(0, 3, body, True)

    failure = only_failure(transform(with_runtime_assertions(lambda: spend(total)))()[1])
    assert (total[...], failure.fix(None), place(failure)) == (-3, -1, ["iteration 1"])


def test_keys_can_be_recorded():
    def draw(key):
        runtime_assert(jax.random.uniform(key) < 0, "{key}", {"key": key}, fix_fn=max, fix_args=key)

    keys = jax.random.split(jax.random.key(0), (2, 3))
    checked = with_runtime_assertions(jax.vmap(lambda keys: lax.map(draw, keys)))
    failure = only_failure(checked(keys)[1])
    assert str(failure).startswith(str(jax.random.key_data(keys[0, 0])))
    assert (failure.fix_args == keys[:, 0]).all()


def test_a_wrapped_scan_of_symbolic_length_can_be_exported():
    checked = with_runtime_assertions(lambda xs: lax.map(positive, xs))
    exporter = jax.export.export(jax.jit(lambda xs: checked(xs)[1][0].predicate))
    exported = exporter(jax.ShapeDtypeStruct(jax.export.symbolic_shape("n"), jnp.float32))
    assert [exported.call(floats(1, x, 1)) for x in (1, -1)] == [True, False]


def test_x64():
    with jax.enable_x64():
        _, assertions = with_runtime_assertions(lambda xs: lax.map(positive, xs))(
            np.array([-1e-99])
        )
        assert str(only_failure(assertions)).startswith("not positive: -1e-99")


@pytest.mark.parametrize(
    "setting",
    [
        jax.checking_leaks,
        jax.debug_nans,
        functools.partial(jax.enable_checks, True),
        functools.partial(jax.numpy_rank_promotion, "raise"),
        functools.partial(jax.numpy_dtype_promotion, "strict"),
    ],
)
def test_jax_s_debugging_settings(setting):
    def run(xs):
        def step(carry, x):
            return carry * lax.cond(check_assertions(), jax.checkpoint(positive), jnp.abs, x), None

        return lax.scan(step, xs[0], xs)[0]

    with setting():
        checked = jax.jit(with_runtime_assertions(jax.vmap(jax.grad(run))))
        assert only_failure(checked(jnp.array([[1.0, 1], [1, -2]]))[1]).fix(None) == -2


def test_with_jit_disabled_each_iteration_is_its_own_assertion():
    with jax.disable_jit():
        _, assertions = jax.jit(with_runtime_assertions(lambda xs: lax.map(positive, xs)))(
            floats(1, -2)
        )
    assert [item.failed() for item in assertions] == [False, True]


@pytest.mark.parametrize("differentiate", [lambda f: f, functools.partial(jax.grad, has_aux=True)])
def test_a_custom_derivative_prints_once(differentiate):
    calls = []

    @jax.custom_jvp
    def noisy(x):
        jax.jit(lambda x: jax.debug.callback(calls.append, x))(x)
        return positive(x)

    noisy.defjvp(lambda xs, ts: (noisy(*xs), ts[0]))
    assertions = jax.jit(differentiate(with_runtime_assertions(noisy)))(-1.0)[1]
    jax.effects_barrier()
    assert (len(calls), len(failures(assertions))) == (1, 1)


def test_ordered_callbacks_keep_their_order():
    seen = []

    def step(x):
        io_callback(lambda x: seen.append(float(x)), None, positive(x), ordered=True)

    assert failures(with_runtime_assertions(lambda xs: lax.map(step, xs))(floats(1, -2, 3))[1])
    jax.effects_barrier()
    assert seen == [1, -2, 3]


def test_recorded_values_stay_out_of_the_gradient():
    def run(x):
        def step(carry, _):
            runtime_assert(carry >= 0, "{root}", {"root": jnp.sqrt(carry)})
            return 2 * carry, None

        return lax.scan(step, x, length=2)[0]

    assert jax.grad(with_runtime_assertions(run), has_aux=True)(0.0)[0] == 4


def root(x):
    def solve(function, guess):
        return lax.fori_loop(0, 3, lambda _, y: y - function(y), guess)

    return lax.custom_root(lambda y: y - positive(x), 0.0, solve, lambda g, y: y / g(1.0))


@pytest.mark.parametrize(
    "function",
    [
        root,
        lambda x: odeint(lambda y, t: -positive(y), x, floats(0, 0.1))[-1],
        lambda x: lax.associative_scan(lambda a, b: positive(a) + b, x * jnp.ones(3))[-1],
    ],
)
def test_library_functions_that_call_back(function):
    expected = jax.jit(jax.grad(function))(2.0)
    for checked in (
        jax.jit(with_runtime_assertions(jax.grad(function))),
        jax.jit(jax.grad(with_runtime_assertions(function), has_aux=True)),
    ):
        gradient, assertions = checked(2.0)
        np.testing.assert_allclose(gradient, expected, rtol=1e-5)
        assert not failures(assertions)
        assert failures(checked(-2.0)[1])


def finite_loss(model, xs):
    loss = jnp.mean(jax.vmap(model)(xs) ** 2)
    runtime_assert(jnp.isfinite(loss), "loss is {loss}", {"loss": loss})
    return loss


def test_an_equinox_training_step():
    model = eqx.nn.MLP(2, 1, 4, 1, key=jax.random.key(0))
    optimizer = optax.adam(0.1)

    def step(model, state, xs):
        updates, state = optimizer.update(eqx.filter_grad(finite_loss)(model, xs), state)
        return eqx.apply_updates(model, updates)

    args = (model, optimizer.init(eqx.filter(model, eqx.is_array)))
    checked = eqx.filter_jit(with_runtime_assertions(step))
    trained, assertions = checked(*args, jnp.ones((3, 2)))
    assert eqx.tree_equal(trained, eqx.filter_jit(step)(*args, jnp.ones((3, 2))), rtol=1e-5)
    assert not failures(assertions)
    assert "loss is nan" in str(only_failure(checked(*args, jnp.full((3, 2), jnp.nan))[1]))


@pytest.mark.parametrize(
    "arrange",
    [
        lambda jit, step: jit(with_runtime_assertions(step)),
        lambda jit, step: with_runtime_assertions(jit(step)),
    ],
)
def test_a_flax_training_step_updates_in_place(arrange):
    # A new JAX can come out before the Flax that imports on it.
    nnx = pytest.importorskip("flax.nnx", exc_type=ImportError)
    model = nnx.Linear(2, 1, rngs=nnx.Rngs(0))
    optimizer = nnx.Optimizer(model, optax.sgd(0.1), wrt=nnx.Param)

    @functools.partial(arrange, nnx.jit)
    def step(model, optimizer, xs):
        loss, gradients = nnx.value_and_grad(finite_loss)(model, xs)
        optimizer.update(model, gradients)
        return loss

    (first, assertions), (second, _) = (step(model, optimizer, jnp.ones((3, 2))) for _ in range(2))
    assert second < first
    assert not failures(assertions)
    assert failures(step(model, optimizer, jnp.full((3, 2), jnp.nan))[1])


def scan_body(carry, x):
    return carry + positive(x), None


def test_calling_again_compiles_nothing(caplog):
    helper = jax.jit(positive)
    checked = with_runtime_assertions(lambda xs: helper(lax.scan(scan_body, 0.0, xs)[0]))
    with jax.log_compiles():
        checked(jnp.ones(11))
        assert "Compiling" in caplog.text
        caplog.clear()
        checked(jnp.ones(11))
    assert "Compiling" not in caplog.text


def test_a_dropped_function_is_freed():
    def run():
        table = np.ones(1000, np.float32)
        helper = jax.jit(lambda x: lax.map(lambda x: positive(x) * table, x))
        with_runtime_assertions(helper)(floats(1))
        return weakref.ref(table)

    table = run()
    for _ in range(4):
        gc.collect()
    assert table() is None
