import jax

config = {"gain": 2.0, "epoch": 0}


def amplify(x):
    return x * config["gain"]  # ! stale-read


run = jax.jit(lambda x: amplify(x) + 1)
for epoch in range(3):
    config["epoch"] = epoch
    run(1.0)
config["gain"] = 3.0
run(1.0)
