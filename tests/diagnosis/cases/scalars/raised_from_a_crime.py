# ! raises RuntimeError
import jax

try:
    jax.jit(lambda x: int(x))(1.0)  # ! python-number
except TypeError as error:
    raise RuntimeError("training failed") from error
