# ! raises TypeError
import jax

jax.jit(lambda x: [x for _ in range(2.5)])(1.0)
