"""Random nestings of transformations, against the same program read as plain Python.

A program is a tree of scalar functions. `Reading` evaluates it with loops, `if` and floats, and
differentiates it with truncated power series, so it shares nothing with JAX. For a longer search,
set JAXCRIMES_RANDOM_PROGRAMS to the number of programs.
"""

import os
import random
from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from assertion.support import failures, place
from jax import lax

from jaxcrimes.assertion import First, runtime_assert, with_runtime_assertions

OFFSETS = (0.0, 0.37, -0.53)
KINDS = ("jit", "vmap", "grad", "scan", "while", "cond", "remat", "both", "unused", "custom")
SEEDS = range(int(os.environ.get("JAXCRIMES_RANDOM_PROGRAMS", "20")))


@dataclass(frozen=True)
class Node:
    kind: str
    children: tuple = ()
    name: str = ""
    limit: float = 0.0


def generate(rng, depth, path="p"):
    if depth == 0:
        return Node("leaf", name=path, limit=rng.uniform(0.3, 1.6))
    kind = rng.choice(KINDS)
    depths = [depth - 1, rng.randrange(depth)] if kind in ("cond", "both") else [depth - 1]
    children = tuple(generate(rng, d, f"{path}{i}") for i, d in enumerate(depths))
    return Node(kind, children, limit=rng.uniform(-0.5, 0.5))


def build(node):
    first, *rest = [build(child) for child in node.children] or [None]

    def leaf(x):
        runtime_assert(
            x < node.limit, node.name, {"x": x}, fix_fn=lambda _, x: x, fix_args=First(x)
        )
        return x * (0.8 + 0.1 * x)

    def scan(x):
        def step(carry, offset):
            return 0.5 * first(carry + offset) + 0.1 * x, None

        return lax.scan(step, x, jnp.array(OFFSETS))[0]

    def loop(x):
        # Reverse mode cannot cross a while, so its result is a constant.
        count = 1 + (x > 0) + (x > 0.7) - (x < -0.7)
        _, end = lax.while_loop(
            lambda s: s[0] < count, lambda s: (s[0] + 1, first(s[1]) + 0.2), (0, x)
        )
        return 0.5 * x + 0.5 * lax.stop_gradient(end)

    def unused(x):
        first(x)
        return 0.9 * x

    def custom():
        function = jax.custom_jvp(first)
        function.defjvp(lambda primals, tangents: jax.jvp(first, primals, tangents))
        return function

    return {
        "unused": lambda: unused,
        "custom": custom,
        "leaf": lambda: leaf,
        "jit": lambda: jax.jit(first),
        "remat": lambda: jax.checkpoint(first),
        "grad": lambda: jax.grad(lambda x: 0.5 * x * first(x)),
        "vmap": lambda: lambda x: jax.vmap(first)(x + jnp.array(OFFSETS)).mean(),
        "scan": lambda: scan,
        "while": lambda: loop,
        "cond": lambda: lambda x: lax.cond(x > node.limit, first, rest[0], x),
        "both": lambda: lambda x: rest[0](first(x)),
    }[node.kind]()


ORDER = 8
Series = np.polynomial.Polynomial


def variable(value):
    return Series([value, 1.0])


def value_of(series):
    return series.coef[0]


class Reading:
    def __init__(self):
        self.first_failures = {}
        self.margin = np.inf

    def above(self, x, threshold):
        self.margin = min(self.margin, abs(value_of(x) - threshold))
        return int(value_of(x) > threshold)

    def run(self, node, x, where=()):
        return getattr(self, f"_{node.kind}")(node, x, where).cutdeg(ORDER)

    def _leaf(self, node, x, where):
        if self.above(x, node.limit):
            self.first_failures.setdefault(node.name, (value_of(x), list(where)))
        return x * (0.8 + 0.1 * x)

    def _jit(self, node, x, where):
        return self.run(node.children[0], x, where)

    _remat = _custom = _jit

    def _unused(self, node, x, where):
        self._jit(node, x, where)
        return 0.9 * x

    def _grad(self, node, x, where):
        local = variable(value_of(x))
        return (0.5 * local * self._jit(node, local, where)).deriv()(x - value_of(x))

    def _vmap(self, node, x, where):
        lanes = [
            self._jit(node, x + offset, (*where, f"batch index {i}"))
            for i, offset in enumerate(OFFSETS)
        ]
        return sum(lanes) / len(lanes)

    def _scan(self, node, x, where):
        carry = x
        for i, offset in enumerate(OFFSETS):
            carry = 0.5 * self._jit(node, carry + offset, (*where, f"iteration {i}")) + 0.1 * x
        return carry

    def _while(self, node, x, where):
        end = x
        for i in range(self.above(x, -0.7) + self.above(x, 0) + self.above(x, 0.7)):
            end = self._jit(node, end, (*where, f"iteration {i}")) + 0.2
        return 0.5 * x + 0.5 * value_of(end)

    def _cond(self, node, x, where):
        return self.run(node.children[0 if self.above(x, node.limit) else 1], x, where)

    def _both(self, node, x, where):
        return self.run(node.children[1], self._jit(node, x, where), where)


@pytest.mark.parametrize("seed", SEEDS)
def test_results_gradients_and_first_failures(seed):
    rng = random.Random(seed)
    program = generate(rng, depth=rng.choice([3, 4]))
    function = build(program)
    if seed % 2:
        checked = jax.jit(with_runtime_assertions(jax.value_and_grad(function)))
    else:
        outside = jax.value_and_grad(with_runtime_assertions(function), has_aux=True)

        @jax.jit
        def checked(x):
            (value, assertions), gradient = outside(x)
            return (value, gradient), assertions

    compared = 0
    for x in np.linspace(-1.5, 1.5, 12, dtype=np.float32):
        reading = Reading()
        expected = reading.run(program, variable(float(x)))
        if reading.margin < 1e-4:  # float32 could fall on the other side
            continue
        compared += 1
        (value, gradient), assertions = checked(x)
        np.testing.assert_allclose(value, value_of(expected), rtol=1e-3, atol=1e-4)
        np.testing.assert_allclose(gradient, value_of(expected.deriv()), rtol=1e-3, atol=1e-4)
        failed = failures(assertions)
        assert sorted(item.message for item in failed) == sorted(reading.first_failures), program
        for item in failed:
            first_value, where = reading.first_failures[item.message]
            assert place(item) == where, program
            np.testing.assert_allclose(item.fix(None), first_value, rtol=1e-3)
    assert compared >= 6
