"""A program that prints a line of JSON once JAX is imported, and one for each capability."""

import json

if __name__ == "__main__":
    import jax

    print(json.dumps({"jax": jax.__version__}), flush=True)

    from jaxcrimes._jax_compat.capabilities import all_capabilities

    for each in all_capabilities():
        state = {"name": each.name, "available": each.available, "without": each.without}
        print(json.dumps(state | {"reason": each.reason}), flush=True)
