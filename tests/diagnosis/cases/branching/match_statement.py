import jax


@jax.jit
def act(action):
    match action:
        case 0:  # ! branching
            return 1.0


act(1)
