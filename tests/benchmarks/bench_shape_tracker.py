"""The cost of tracking, as tracked over untracked, beside jax-shape-tracker 0.1.1."""

import contextlib
import gc
import sys

import jax
import jax.numpy as jnp
import shape_tracker as peer
from measure import heading, median_seconds, report

from jaxcrimes.shape_tracker import JaxShapeTracker

TRACKERS = {
    "untracked": contextlib.nullcontext,
    "ours": JaxShapeTracker,
    "peer": lambda: peer.JaxShapeTracker(history_len=20),
}


def compare(name, work, at_most, calls, rounds=9):
    """Entering and leaving the block is timed too. `calls` is how many `work` makes."""

    def under(tracker):
        def run():
            with tracker():
                jax.block_until_ready(work())

        return run

    seconds = median_seconds({key: under(value) for key, value in TRACKERS.items()}, rounds)
    plain = seconds["untracked"]
    detail = f"peer {seconds['peer'] / plain:6.2f}   untracked {plain / calls * 1e6:.0f} us a call"
    report(name, seconds["ours"] / plain, at_most, detail)


def mixed_operations(x, weights, repeats):
    for _ in range(repeats):
        hidden = jnp.tanh(x @ weights + 1.0)
        x = hidden.reshape(4, 16).T.reshape(8, 8) - hidden.sum(axis=0)[None]
    return x


def cheapest_operation(x, repeats):
    for _ in range(repeats):
        x = jnp.sin(x)
    return x


def reductions(x, repeats):
    for _ in range(repeats):
        total = x.sum(axis=0)
    return total


def at_depth(depth, work):
    return at_depth(depth - 1, work) if depth else work()


def training_step(width, layers):
    params = [{"w": jnp.eye(width), "b": jnp.zeros(width)} for _ in range(layers)]

    def loss(params, x):
        for layer in params:
            x = jnp.tanh(x @ layer["w"] + layer["b"])
        return jnp.mean(x**2)

    def step(params, x):
        return jax.tree.map(lambda p, g: p - 0.01 * g, params, jax.grad(loss)(params, x))

    return step, params, jnp.ones((64, width))


def compare_compiled_step(steps=100):
    """On the narrowest network whose step takes a millisecond, where the ratio is worst."""
    for width in (64, 96, 128, 192, 256, 384, 512, 1024):
        step, start, batch = training_step(width, layers=4)

        def train(step=jax.jit(step), params=start, batch=batch):  # noqa: B008
            for _ in range(steps):
                params = jax.block_until_ready(step(params, batch))

        if median_seconds({"train": train}, rounds=3)["train"] / steps >= 1e-3:
            break
    compare("compiled training step", train, 1.1, steps, rounds=15)


def compare_memory():
    """The largest heap seen near each count, since it rises and falls between sweeps."""
    x, blocks = jnp.ones(3), {}
    gc.collect()
    with JaxShapeTracker():
        for done in range(500, 200_001, 500):
            x = cheapest_operation(x, 500)
            for mark in (20_000, 200_000):
                if mark - 10_000 < done <= mark:
                    blocks[mark] = max(blocks.get(mark, 0), sys.getallocatedblocks())
    growth = f"{blocks[200_000] - blocks[20_000]:+} of Python's memory blocks"
    ratio = blocks[200_000] / blocks[20_000]
    report("memory, 200,000 over 20,000 operations", ratio, 1.01, growth)


def main():
    heading("Shape tracker: tracked over untracked")
    x, weights = jnp.ones((8, 8)), jnp.eye(8)
    for depth in (0, 100):
        compare(
            f"eager, mixed operations, stack depth {depth}",
            lambda depth=depth: at_depth(depth, lambda: mixed_operations(x, weights, 100)),
            at_most=1.3,
            calls=100 * 9,
            rounds=21,
        )
    compare("eager, jnp.sin alone", lambda: cheapest_operation(x, 5000), 1.3, 5000, rounds=45)
    compare("eager, a reduction alone", lambda: reductions(x, 5000), 1.3, 5000, rounds=45)
    compare(
        "tracing, mixed operations",
        lambda: jax.make_jaxpr(lambda x: mixed_operations(x, weights, 30))(x),
        at_most=1.5,
        calls=30 * 9,
    )
    step, params, batch = training_step(8, layers=8)
    compare(
        "tracing, a training step",
        lambda: jax.make_jaxpr(lambda params: step(params, batch))(params),
        at_most=1.5,
        calls=1,
    )
    compare_compiled_step()
    compare_memory()


if __name__ == "__main__":
    main()
