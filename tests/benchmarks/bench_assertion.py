"""The cost of runtime assertions beside checkify and `equinox.error_if`, in one run."""

import functools
import logging
import re

import equinox as eqx
import jax
import jax.numpy as jnp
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


def mlp_step(check, weights, xs):
    def loss(weights):
        hidden = xs
        for layer in weights:
            hidden = jnp.tanh(hidden @ layer)
        return jnp.mean(hidden**2)

    value, gradients = jax.value_and_grad(loss)(weights)
    value = check(value, jnp.isfinite(value), value)
    return value, [layer - 0.1 * step for layer, step in zip(weights, gradients, strict=True)]


def long_scan(check, x):
    def step(state, _):
        state = 0.9 * jnp.tanh(state) + 0.1
        return check(state, jnp.all(jnp.isfinite(state)), state.max()), None

    return lax.scan(step, x, length=10_000)[0]


def chain(link, length):
    def work(check, x):
        for _ in range(length):
            x = link(x)
            x = check(x, x[0] < 1e9, x[0])
        return x

    return work


def matmul(x):
    return jnp.tanh(jnp.eye(len(x), k=1) @ x)


def elementwise(x):
    return 1.01 * x + 0.1


def over_unchecked(seconds):
    ratios = (f"{name} {seconds[name] / seconds['unchecked']:.2f}" for name in list(seconds)[1:])
    return f"over unchecked ({1e3 * seconds['unchecked']:.2f} ms): {', '.join(ratios)}"


def call_ten_times(function, args):
    for _ in range(10):
        jax.block_until_ready(function(*args))


def run_seconds(functions, args):
    calls = {name: functools.partial(call_ten_times, f, args) for name, f in functions.items()}
    return {name: total / 10 for name, total in median_seconds(calls, rounds=21).items()}


def run_time(name, work, *args):
    seconds = run_seconds({key: jax.jit(f) for key, f in engines(work).items()}, args)
    ratio = seconds["ours"] / seconds["checkify"]
    report(f"run, over checkify: {name}", ratio, 1, over_unchecked(seconds))


def compile_seconds(work, names, rounds):
    def compile_fresh(name):
        jax.jit(engines(work)[name]).lower(jnp.ones(16)).compile()

    compilers = {name: functools.partial(compile_fresh, name) for name in names}
    return median_seconds(compilers, rounds, warm_up=False)


def compile_time(link):
    seconds = compile_seconds(chain(link, 100), engines(no_check), rounds=3)
    name, ratio = link.__name__, seconds["ours"] / seconds["checkify"]
    report(f"compile, over checkify: 100 on a {name} chain", ratio, 1.5, over_unchecked(seconds))
    thousand = compile_seconds(chain(link, 1000), ["ours"], rounds=1)["ours"]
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
    weights = list(jax.random.normal(jax.random.key(0), (3, 256, 256)) / 16)
    run_time("MLP step", mlp_step, weights, jnp.ones((64, 256)))
    for size in (4, 64):
        run_time(f"10,000-step scan of {size} floats", long_scan, jnp.linspace(0, 1, size))
    for link in (matmul, elementwise):
        compile_time(link)
    behaviour()


if __name__ == "__main__":
    main()
