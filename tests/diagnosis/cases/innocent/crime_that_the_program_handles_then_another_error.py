# ! raises ZeroDivisionError
import jax

try:
    jax.jit(lambda x: int(x))(1.0)
except TypeError:
    1 / 0
