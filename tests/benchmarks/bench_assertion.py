"""The cost of runtime assertions beside checkify and `equinox.error_if`, in one run."""

import functools
import logging
import random
import re
import statistics
import time

import equinox as eqx
import jax
import jax.numpy as jnp
import optax
from jax import lax
from jax.experimental import checkify
from measure import heading, median_seconds, report

from jaxcrimes.assertion import runtime_assert, with_runtime_assertions

MESSAGE = "bad value {value}"


def no_check(x, predicate, value):
    return x


def our_check(x, predicate, value):
    runtime_assert(predicate, MESSAGE, {"value": value})
    return x


def checkify_check(x, predicate, value):
    checkify.check(predicate, MESSAGE, value=value)
    return x


def equinox_check(x, predicate, value):
    return eqx.error_if(x, ~predicate, "bad value")


def engines(work):
    """`work(check, *args)` under each engine, as new functions that no cache has seen."""
    return {
        "unchecked": functools.partial(work, no_check),
        "ours": with_runtime_assertions(functools.partial(work, our_check)),
        "checkify": checkify.checkify(functools.partial(work, checkify_check)),
        "error_if": functools.partial(work, equinox_check),
    }


OPTIMIZER = optax.adam(1e-3)


def training_step(check, state, xs):
    """Adam on an MLP, with the loss and every gradient checked."""
    weights, moments = state

    def loss(weights):
        hidden = xs
        for layer in weights:
            hidden = jnp.tanh(hidden @ layer)
        return jnp.mean((hidden - xs) ** 2)

    value, gradients = jax.value_and_grad(loss)(weights)
    value = check(value, jnp.isfinite(value), value)
    gradients = [check(g, jnp.all(jnp.isfinite(g)), jnp.linalg.norm(g)) for g in gradients]
    updates, moments = OPTIMIZER.update(gradients, moments)
    return (optax.apply_updates(weights, updates), moments), value


def epoch(check, state, batches):
    return lax.scan(functools.partial(training_step, check), state, batches)


def training_inputs(width, *batch):
    weights = list(jax.random.normal(jax.random.key(0), (3, width, width)) / width**0.5)
    return (weights, OPTIMIZER.init(weights)), jax.random.normal(jax.random.key(1), (*batch, width))


# What a step asserts about its state, and the value for the message.
STYLES = {
    "all finite, shows the max": lambda x: (jnp.all(jnp.isfinite(x)), x.max()),
    "max bounded, shows one element": lambda x: (jnp.abs(x).max() < 1e9, x[0]),
    "sum bounded, shows the sum": lambda x: ((total := x.sum()) < 1e9, total),
}


def long_scan(style, check, x):
    def step(state, _):
        state = 0.9 * jnp.tanh(state) + 0.1
        return check(state, *STYLES[style](state)), None

    return lax.scan(step, x, length=5_000)[0]


# What link number `i` of a chain asserts, and shows.
CHECKS = {
    "alike": lambda x, i: (x[0, 0] < 1e9, x[0, 0]),
    "own bound": lambda x, i: (x[0, 0] < 1000 + i, x[0, 0]),
    "own element": lambda x, i: ((element := x[i % 8, i // 8 % 8]) < 1e9, element),
    "all in bound": lambda x, i: (jnp.all(x < 1000.0 + i), x[0, 0]),
}


def chain(link, style, length):
    def work(check, x):
        for i in range(length):
            x = link(x)
            x = check(x, *CHECKS[style](x, i))
        return x

    return work


SHIFT = jnp.eye(8, k=1)


def matmul(x):
    return jnp.tanh(x @ SHIFT)


def elementwise(x):
    return 1.01 * x + 0.1


def over_unchecked(seconds):
    ratios = (f"{name} {seconds[name] / seconds['unchecked']:.2f}" for name in list(seconds)[1:])
    return f"over unchecked ({1e3 * seconds['unchecked']:.2f} ms): {', '.join(ratios)}"


def run_seconds(functions, args, budget=0.5):
    """The median CPU time of a call, which a busy machine disturbs less than the clock."""
    samples = {name: [] for name in functions}
    for function in functions.values():
        jax.block_until_ready(function(*args))
    turns, rng, end = list(functions.items()), random.Random(0), time.process_time() + budget
    while time.process_time() < end:
        rng.shuffle(turns)  # A call is faster or slower for the one that came before it.
        for name, function in turns:
            start = time.process_time()
            jax.block_until_ready(function(*args))
            samples[name].append(time.process_time() - start)
    return {name: statistics.median(times) for name, times in samples.items()}


def raise_if_failed(engine, function, *args):
    """Call as a program would, which has to look at the outcome."""
    result = function(*args)
    if engine == "ours":
        result, assertions = result
        for assertion in assertions:
            assertion.check()
    elif engine == "checkify":
        error, result = result
        error.throw()
    return result


def run_time(name, work, *args, budget=0.5, read=False):
    functions = {engine: jax.jit(function) for engine, function in engines(work).items()}
    if read:
        functions = {e: functools.partial(raise_if_failed, e, f) for e, f in functions.items()}
    seconds = run_seconds(functions, args, budget)
    ours, theirs = (seconds[key] - seconds["unchecked"] for key in ("ours", "checkify"))
    # A share of a difference that is within the noise would mean nothing.
    share = f"{ours / theirs:.2f}" if theirs > 0.1 * seconds["unchecked"] else "-"
    detail = f"of the time it adds: {share}; {over_unchecked(seconds)}"
    report(f"run, over checkify: {name}", seconds["ours"] / seconds["checkify"], 1, detail)


def compile_seconds(work, names, rounds):
    def compile_fresh(name):
        jax.jit(engines(work)[name]).lower(jnp.ones((8, 8))).compile()

    compilers = {name: functools.partial(compile_fresh, name) for name in names}
    return median_seconds(compilers, rounds, warm_up=False)


def compile_time(link):
    name = link.__name__
    print(f"  Compiling 100 assertions on a {name} chain of 8 by 8")
    for style in CHECKS:
        seconds = compile_seconds(chain(link, style, 100), ["unchecked", "ours", "checkify"], 3)
        ratio = seconds["ours"] / seconds["checkify"]
        report(f"compile, over checkify: {style}", ratio, 0.7, over_unchecked(seconds))
    thousand = compile_seconds(chain(link, style, 1000), ["ours"], rounds=1)["ours"]
    growth = thousand / seconds["ours"] / 10
    report(f"compile, each: 1,000 over 100, {name} chain", growth, 1.5, f"{thousand:.1f} s")


def unwrapped(x):
    def work(check, x):
        return check(x, jnp.all(x > 0), x.max()) + 1

    functions = {
        "unchecked": jax.jit(functools.partial(work, no_check)),
        "ours": jax.jit(functools.partial(work, our_check)),
    }
    plain, ours = (
        re.findall(r"= \S+ [\w-]+\(", function.lower(x).compile().as_text())
        for function in functions.values()
    )
    report("unwrapped, over unchecked: HLO operations", len(ours) / len(plain), 1)
    seconds = run_seconds(functions, [x])
    report("unwrapped, over unchecked: dispatch", seconds["ours"] / seconds["unchecked"], 1.2)

    wrappers = {
        "unchecked": functions["unchecked"],
        "ours": with_runtime_assertions(functions["ours"]),
        "checkify": checkify.checkify(jax.jit(functools.partial(work, checkify_check))),
    }
    seconds = run_seconds(wrappers, [x])
    ratio = seconds["ours"] / seconds["checkify"]
    report(
        "run, over checkify: un-jitted wrapper around a jit", ratio, None, over_unchecked(seconds)
    )


def behaviour_cases(guard):
    """Functions that pass at 2 and should fail at -2, given `guard(x)` that asserts `x > 0`."""

    def scan(x):
        return lax.scan(lambda c, _: (c * guard(c), None), x, length=2)[0]

    def branch(x):
        return lax.cond(x > -5, guard, jnp.negative, x)

    def loop(x):
        return lax.while_loop(lambda c: c > -5, lambda c: guard(c) - 8, x)

    def beside_idle_lane(function):
        return lambda x: jax.vmap(function)(jnp.stack([x, jnp.float32(-9)]))

    return {
        "jit": jax.jit(guard),
        "grad of scan": jax.grad(scan),
        "vmap of cond": beside_idle_lane(branch),
        "vmap of while": beside_idle_lane(loop),
        "unused result": jax.jit(lambda x: (guard(x), x)[1]),
        "Python if": lambda x: guard(x) if x < 5 else x,
    }


def alarms(engine, case, x):
    def work(check, x):
        return behaviour_cases(lambda x: check(x, x > 0, x))[case](x)

    try:
        result = jax.block_until_ready(engines(work)[engine](jnp.float32(x)))
    except Exception as error:
        if engine == "error_if" and "bad value" in str(error):
            return True
        raise
    if engine == "ours":
        return any(assertion.failed() for assertion in result[1])
    return engine == "checkify" and result[0].get() is not None


def verdict(engine, case):
    try:
        on_good, on_bad = alarms(engine, case, 2), alarms(engine, case, -2)
    except Exception:
        return "error"
    return "false alarm" if on_good else "ok" if on_bad else "missed"


def behaviour():
    logging.disable()  # JAX logs every exception that error_if raises in its callback.
    for case in behaviour_cases(jnp.abs):
        verdicts = (f"{name}: {verdict(name, case):<14}" for name in list(engines(no_check))[1:])
        print(f"  {case:<16}{''.join(verdicts)}".rstrip())


def main():
    heading("Runtime assertions")
    unwrapped(jnp.ones(8))
    for read in (True, False):
        print(f"  A training step, with the outcome {'read' if read else 'left unread'}")
        for width, batch in ((256, 64), (32, 16)):
            inputs = training_inputs(width, batch)
            run_time(f"width {width}", training_step, *inputs, budget=1.5, read=read)
    run_time("200 of width 32 in a scan", epoch, *training_inputs(32, 200, 16), budget=1.5)
    for style in STYLES:
        print(f"  A scan that asserts: {style}")
        for size in (3, 50, 100, 1000):
            work = functools.partial(long_scan, style)
            run_time(f"{size} floats", work, jnp.linspace(0, 1, size))
    for link in (matmul, elementwise):
        compile_time(link)
    behaviour()


if __name__ == "__main__":
    main()
