# ! raises IndexError
import jax

jax.jit(lambda x: [x][3])(1.0)
