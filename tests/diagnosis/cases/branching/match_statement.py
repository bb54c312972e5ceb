import jax


@jax.jit
def act(action):
    match action:
        case 0:  # ! traced-condition
            return 1.0


act(1)
