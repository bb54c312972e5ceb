# ! raises AttributeError
import jax

jax.jit(lambda x: x.summ())(1.0)
