"""`years` is traced, so `range` cannot know how far to count. `lax.fori_loop` counts when the
program runs.
"""

import jax


@jax.jit
def grow(savings, years):
    for _ in range(years):
        savings = 1.05 * savings
    return savings


print(grow(100.0, 3))
