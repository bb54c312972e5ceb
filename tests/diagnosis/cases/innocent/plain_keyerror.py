# ! raises KeyError
import jax

jax.jit(lambda x: {"a": x}["b"])(1.0)
