import jax


@jax.jit
def running(step, heat):
    return step < 5 & heat <= 80.0  # ! operator-precedence: bind  # ! cure: return (step < 5) & (heat <= 80)


running(1, 20.0)
