"""`jaxcrimes run` against `python`, on a jitted training script of about ten seconds."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from measure import heading, median_seconds, report

TRAINING = """
import resource, sys
import jax, jax.numpy as jnp

def loss(layers, x, labels, key):
    for weights in layers[:-1]:
        x = jax.nn.relu(x @ weights)
    x = jnp.where(jax.random.bernoulli(key, 0.9, x.shape), x / 0.9, 0.0)
    return -jax.nn.log_softmax(x @ layers[-1])[jnp.arange(len(x)), labels].mean()

@jax.jit
def step(layers, key):
    key, batch_key, dropout_key = jax.random.split(key, 3)
    rows = jax.random.randint(batch_key, (128,), 0, len(data))
    value, grads = jax.value_and_grad(loss)(layers, data[rows], labels[rows], dropout_key)
    return [w - 0.01 * g for w, g in zip(layers, grads)], key, value

key, *keys = jax.random.split(jax.random.key(0), 5)
data = jax.random.normal(keys[0], (2048, 64))
labels = data[:, :10].argmax(axis=1)
shapes = [(64, 256), (256, 256), (256, 10)]
layers = [0.1 * jax.random.normal(k, shape) for k, shape in zip(keys[1:], shapes)]
for _ in range(int(sys.argv[1])):
    layers, key, value = step(layers, key)
print(float(value), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""


def main():
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder, "train.py")
        script.write_text(TRAINING)

        def run(steps, *through):
            command = [sys.executable, *through, script, str(steps)]
            done = subprocess.run(command, check=True, capture_output=True, text=True)
            assert not done.stderr or done.stderr.strip().startswith("To save time"), done.stderr
            return int(done.stdout.split()[1])

        def timed(steps):
            start = time.perf_counter()
            run(steps)
            return time.perf_counter() - start

        start_up = min(timed(1), timed(1))
        steps = int((10 - start_up) / ((timed(3001) - start_up) / 3000))
        plain, deep = ("-m", "jaxcrimes", "run"), ("-m", "jaxcrimes", "run", "--deep")
        contenders = {
            "python": lambda: run(steps),
            "run": lambda: run(steps, *plain),
            "run --deep": lambda: run(steps, *deep),
        }
        seconds = median_seconds(contenders, rounds=3, warm_up=False)
        growth = run(4 * steps, *deep) / run(steps, *deep)
    heading(f"Diagnosis, over python at {seconds['python']:.1f} s for {steps} steps")
    report("run", seconds["run"] / seconds["python"], 1.15)
    report("run --deep", seconds["run --deep"] / seconds["python"], 2.5)
    report("peak memory of --deep, four times the steps", growth, 1.1)


if __name__ == "__main__":
    main()
