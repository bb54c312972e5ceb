"""`jaxcrimes profile`: its overhead, its memory, its accuracy, and what its advice saves."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from measure import heading, report

sys.path.insert(0, str(Path(__file__).parent.parent))
from slow_programs import SLOW_PROGRAMS, cured

PROFILE = ("-m", "jaxcrimes", "profile")
START = "import sys\nimport jax, jax.numpy as jnp\nsteps = int(sys.argv[1])\n"
LIGHT_STEP = """
step = jax.jit(lambda w, x: w - 0.01 * jax.grad(lambda w: jnp.sum(jnp.tanh(x @ w) ** 2))(w))
w, x = jnp.ones(32), jnp.ones((64, 32))
for _ in range(steps):
    w = step(w, x)
w.block_until_ready()
"""
ELEMENTS = """
x, total = jnp.ones(100), 0.0
for i in range(steps):
    total += x[i % 100] * 2
"""
# Each with its steps, and the most that it may cost.
PROGRAMS = {
    "a light jitted step": (LIGHT_STEP, 200_000, None),
    "a heavy jitted step, with its loss fetched": ("""
step = jax.jit(lambda m: (jnp.tanh(m @ m), m.sum()))
m = jnp.ones((600, 600))
for _ in range(steps):
    m, loss = step(m)
    float(loss)
""", 800, None),
    "Equinox training": ("""
import equinox as eqx
model, x = eqx.nn.MLP(16, 1, 128, 3, key=jax.random.key(0)), jnp.ones((256, 16))
@eqx.filter_jit
def step(model):
    grads = eqx.filter_grad(lambda m: jnp.mean(jax.vmap(m)(x) ** 2))(model)
    return eqx.apply_updates(model, jax.tree.map(lambda g: -0.01 * g, grads))
for _ in range(steps):
    model = step(model)
jax.block_until_ready(model)
""", 3000, None),
    "a long compilation": ("""
def unrolled(x):
    for _ in range(steps):
        x = jnp.sin(jnp.cumsum(x))
    return x.sum()
jax.jit(jax.grad(unrolled))(jnp.ones(8)).block_until_ready()
""", 1200, None),
    "a long scan": ("""
body = lambda x, _: (jnp.tanh(jnp.roll(x, 1, 0) + x), None)
jax.jit(lambda x: jax.lax.scan(body, x, length=steps)[0])(jnp.ones((256, 256))).block_until_ready()
""", 50_000, None),
    "eager: element by element": (ELEMENTS, 40_000, 2),
    "eager: small sums": ("""
x = jnp.ones(4)
for _ in range(steps):
    x = x + x * x
""", 200_000, 2),
    "eager: a gradient": ("""
x = jnp.ones(4)
for _ in range(steps):
    x -= 0.1 * jax.grad(lambda x: jnp.sin(x * x).sum())(x)
""", 2500, 2),
}  # fmt: skip
# Each part runs alone between two readings of the program's own clock.
KNOWN_COSTS = """
import collections, contextlib, json, time
truth = collections.Counter()
@contextlib.contextmanager
def part(name):
    start = time.perf_counter()
    yield
    truth[name] += time.perf_counter() - start

with part("importing"):
    import jax, jax.numpy as jnp
    jax.devices()

def spin(seconds):
    end = time.perf_counter() + seconds
    while time.perf_counter() < end:
        pass

def unrolled(x):
    for _ in range(400):
        x = jnp.sin(jnp.cumsum(x))
    return x

with part("tracing"):
    traced = jax.jit(jax.grad(lambda x: unrolled(x).sum())).trace(jax.ShapeDtypeStruct((8,), "f"))
with part("compiling"):
    traced.lower().compile()
    step = jax.jit(lambda m: jnp.tanh(m @ m))
    m, small, large = step(jnp.ones((500, 500))), jnp.ones(4) + 1, jnp.ones(100_000) * 2
    jax.block_until_ready([m, small + small, small[0]])
for _ in range(500):
    with part("python"):
        numbers = None
        spin(0.002)
    with part("running"):
        m = step(m).block_until_ready()
    with part("dispatching"):
        for _ in range(20):
            small[0], small + small
    with part("waiting"):
        numbers = large.tolist()
print(json.dumps(truth))
"""
TIMED = "import time; _start = time.perf_counter()\n{}\nprint(time.perf_counter() - _start)\n"


def run(*words):
    """What it printed, its peak memory, and its wall and processor time."""
    command = [sys.executable, *map(str, words)]
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    printed = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return printed, usage.ru_maxrss, time.perf_counter() - start, usage.ru_utime + usage.ru_stime


def overhead(script):
    heading("Time of `jaxcrimes profile` over python's, start-up included")
    ratios = []
    for name, (source, steps, most) in PROGRAMS.items():
        script.write_text(START + source)
        runs = [run(*through, script, steps)[2:] for _ in range(3) for through in ((), PROFILE)]
        plain, profiled = ([*map(statistics.median, zip(*runs[n::2], strict=True))] for n in (0, 1))
        wall, processor = (ours / theirs for ours, theirs in zip(profiled, plain, strict=True))
        ratios.append(wall)
        report(name, wall, most, f"processor time {processor:.2f}; python took {plain[0]:.1f} s")
    report("median", statistics.median(ratios), 1.15)


def memory(script):
    heading("Peak memory of `jaxcrimes profile`, for ten times the steps")
    for name, source, steps in ("a light step", LIGHT_STEP, 30_000), ("eager", ELEMENTS, 4000):
        script.write_text(START + source)
        few, many = (run(*PROFILE, script, count)[1] for count in (steps, 10 * steps))
        report(name, many / few, 1.1, f"over python's: {many / run(script, steps)[1]:.2f}")


def accuracy(script):
    heading("Error of each part, as a share of the program's own timing of it")
    script.write_text(KNOWN_COSTS)
    truth = json.loads(run(*PROFILE, "--report", script.with_suffix(".json"), script)[0])
    for name, found in json.loads(script.with_suffix(".json").read_text())["parts"].items():
        report(name, abs(found / truth[name] - 1), 0.2, f"{found:.2f} s for {truth[name]:.2f} s")


def advice(script):
    heading("Following the advice: the lower of time and peak memory, after over before")
    imports = "import jax, equinox, optax, scipy.optimize; jax.devices()\n"
    for path in SLOW_PROGRAMS:
        costs = []
        for source in path.read_text(), cured(path.read_text()):
            script.write_text(imports + TIMED.format(source))
            costs.append(run(script)[:2])
        speed, size = (float(after) / float(before) for before, after in zip(*costs, strict=True))
        report(path.stem, min(speed, size), 0.9, f"time {speed:.2f}, memory {size:.2f}")


def main():
    with tempfile.TemporaryDirectory() as folder:
        for section in overhead, memory, accuracy, advice:
            if section.__name__ in (sys.argv[1:] or [section.__name__]):
                section(Path(folder, "program.py"))


if __name__ == "__main__":
    main()
