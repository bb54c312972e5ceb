"""Shape errors of loops, conditionals, vmap and grad, and origins across them."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax
from jax.experimental.ode import odeint


def test_scan_names_the_leaf(explained):
    def step(state, x):
        seen = jnp.append(state["seen"], x)  # origin
        return {"count": state["count"] + 1, "seen": seen}, None

    with explained('`state["seen"]`', "starts with shape (2,)", "returns it with shape (3,)"):
        lax.scan(step, {"count": 0, "seen": jnp.zeros(2)}, jnp.ones(5))  # fails


def test_scan_started_from_a_python_number(explained):
    with explained("`total` starts with shape ()", "shape (3,)"):
        start = 0.0  # involved
        lax.scan(lambda total, row: (total + row, None), start, jnp.ones((5, 3)))  # fails


def test_scan_carry_dtype(explained):
    def step(carry, x):
        halved = carry[1] / 2  # origin
        return (carry[0], halved), None

    with explained("`carry[1]` (`halved`) starts with dtype int32", "dtype float32"):
        start = (jnp.ones(2), jnp.arange(2))
        lax.scan(step, start, jnp.ones(5))  # fails


def test_scan_carry_structure(explained):
    def step(carry, x):
        return {"a": carry["a"], "extra": x}, None  # origin

    with explained("keep its structure", "extra"):
        lax.scan(step, {"a": 1.0}, jnp.ones(5))  # fails


def test_scan_over_unequal_lengths(explained):
    with explained("axis 0 of `times` has 5 and axis 0 of `gaps` has 4"):
        times = jnp.arange(5.0)
        gaps = times[1:] - times[:-1]  # origin
        lax.scan(lambda c, x: (c, None), jnp.ones(7), (times, gaps))  # fails


def test_fori_loop_uses_the_name_in_the_body(explained):
    def body(i, state):
        position, speed = state
        speed = speed.sum()  # origin
        return position, speed

    with explained("`state[1]` (`speed`) starts with shape (3,)"):
        lax.fori_loop(0, 4, body, (jnp.ones(3), jnp.ones(3)))  # fails


def test_fori_loop_with_a_traced_bound(explained):
    def body(i, state):
        return state[0], state[1][:2]  # origin

    @jax.jit
    def run(count, start):
        return lax.fori_loop(0, count, body, start)  # fails

    with explained("`state[1]` starts with shape (3,)"):
        run(4, (jnp.ones(3), jnp.ones(3)))


def test_while_loop_carry(explained):
    def refine(guess):
        column = guess[:, None]  # origin
        return column * 0.5

    with explained("`guess` starts with shape (3,)", "shape (3, 1)"):
        lax.while_loop(lambda guess: guess.sum() > 1, refine, jnp.ones(3))  # fails


def test_while_loop_with_a_vector_condition(explained):
    with explained("boolean scalar"):
        lax.while_loop(lambda x: x > 1, lambda x: x / 2, jnp.ones(3))  # fails


def test_cond_names_the_leaf(explained):
    def keep(x):
        return {"loss": x.sum(), "x": x}

    def trim(x):
        shorter = x[1:]  # origin
        return {"loss": x.sum(), "x": shorter * 2}

    with explained('`keep` returns shape (3,) at `["x"]` and `trim` returns shape (2,)'):
        lax.cond(True, keep, trim, jnp.ones(3))  # fails


def test_cond_with_a_python_number(explained):
    def nothing(x):
        return 0.0  # origin

    with explained("`nothing` returns shape ()"):
        lax.cond(True, lambda x: x * 2, nothing, jnp.ones(3))  # fails


def test_cond_structure(explained):
    with explained("same structure", "tuple of length 2"):
        lax.cond(True, lambda x: (x, x), lambda x: (x,), jnp.ones(3))  # fails


def test_cond_with_a_vector_predicate(explained):
    with explained("`positive` has shape (3,)"):
        positive = jnp.ones(3) > 0  # origin
        lax.cond(positive, lambda: 1, lambda: 0)  # fails


def test_switch(explained):
    def total(x):
        return x.sum()  # origin

    with explained("`total` returns shape ()"):
        lax.switch(1, [lambda x: x, lambda x: -x, total], jnp.ones(3))  # fails


def test_vmap_over_shared_weights(explained):
    with explained("axis 0 of `w` has 3 and axis 0 of `batch` has 8", suggests="None"):
        w, batch = jnp.ones((3, 2)), jnp.ones((8, 3))
        jax.vmap(lambda w, x: x @ w)(w, batch)  # fails


def test_vmap_over_a_scalar(explained):
    with explained("`rate` has shape (), so `vmap` finds no axis 0", suggests="None"):
        rate = jnp.ones(3).mean()  # origin
        jax.vmap(lambda x, rate: x * rate)(jnp.ones(3), rate)  # fails


def test_gradient_of_a_vector(explained):
    def loss(w, x):
        errors = x @ w  # involved
        return errors**2

    with explained("`loss` returns shape (4,), but `grad` needs a scalar", suggests=".sum()"):
        jax.grad(loss)(jnp.ones(3), jnp.ones((4, 3)))  # fails


def scanned(f):
    return lambda x: lax.scan(lambda carry, row: (carry, f(row)), 0.0, x[None])[1][0]


def looped(f):
    return lambda x: lax.fori_loop(0, 2, lambda i, x: x + f(x).sum(), x)


TRANSFORMS = {
    "jit": jax.jit,
    "vmap": lambda f: lambda x: jax.vmap(f)(x[None])[0],
    "grad": lambda f: jax.grad(lambda x: f(x).sum()),
    "scan": scanned,
    "fori_loop": looped,
    "cond": lambda f: lambda x: lax.cond(True, f, f, x),
    "checkpoint": jax.checkpoint,
    "export": lambda f: jax.export.export(jax.jit(f)),
    "all": lambda f: jax.jit(jax.grad(lambda x: jax.vmap(scanned(f))(x[None]).sum())),
}


@pytest.mark.parametrize("name", TRANSFORMS)
def test_origin_outside_a_transformation(explained, name):
    def project(x):
        return jnp.tanh(x) @ np.ones((6, 2))  # fails

    with explained("axis 1 of `jnp.tanh(x)` has 5"):
        cropped = jnp.ones((4, 6))[:, 1:]  # origin
        decoy = jnp.ones((4, 5))
        TRANSFORMS[name](project)(cropped + decoy)


@pytest.mark.parametrize("name", ["jit", "vmap", "scan", "cond", "checkpoint"])
def test_origin_inside_a_transformation(explained, name):
    def crop(x):
        cropped = x[:, 1:]  # origin
        return cropped * 2

    with explained("axis 1 of `result` has 5"):
        weights = jnp.ones((6, 2))
        result = TRANSFORMS[name](crop)(jnp.ones((4, 6)))
        _ = result @ weights  # fails


def test_origin_of_a_mapped_axis(explained):
    with explained("axis 0 of `norms` has 3"):
        rows = jnp.ones((4, 6))[1:]  # origin
        norms = jax.vmap(lambda row: row.sum())(rows)
        _ = norms + jnp.ones(4)  # fails


def test_gradient_of_a_pair(explained):
    def loss(w):
        return w.sum(), w  # origin

    with explained("`grad` needs a scalar", suggests="has_aux=True"):
        jax.jit(jax.grad(loss))(jnp.ones(3))  # fails


def test_a_carry_may_have_any_name(explained):
    with explained("`concrete` starts with shape (3,)"):
        lax.while_loop(lambda _: True, lambda concrete: concrete[1:], jnp.ones(3))  # fails


def test_a_solver_refuses_what_the_users_function_returned(explained):
    def field(y, t):
        return jnp.array([y[1], -y[0], 0.0])  # origin

    # The times have the shape of the wrong result, and nothing to do with it.
    with explained("`field` returns shape (3,)", "`odeint` combines that with shape (2,)"):
        odeint(field, jnp.ones(2), jnp.linspace(0, 1, 3))  # fails


def test_a_solver_refuses_a_result_that_has_a_name(explained):
    def field(y, t):
        slope = jnp.append(y, t)  # involved
        return slope  # origin

    with explained("`field` returns shape (3,)"):
        odeint(field, jnp.ones(2), jnp.linspace(0, 1, 5))  # fails
