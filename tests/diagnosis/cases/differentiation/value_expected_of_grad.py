import jax

params = {"w": 1.0}
slope = jax.grad(lambda p: p["w"] ** 2)  # ! gradient-unpacked: value_and_grad  # ! cure: slope = jax.value_and_grad(lambda p: p["w"] ** 2)
value, grads = slope(params)
