"""A `while` asks for a yes or no before each pass, and the comparison has neither. Use
`lax.while_loop`.
"""

import jax


@jax.jit
def minutes_to_cool(degrees):
    minutes = 0
    while degrees > 40:
        degrees, minutes = 0.9 * degrees, minutes + 1
    return minutes


print(minutes_to_cool(90.0))
