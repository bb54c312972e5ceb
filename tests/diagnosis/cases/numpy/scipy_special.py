import jax
from scipy.special import gammaln

jax.jit(lambda x: gammaln(x))(2.0)  # ! numpy-function: jax.scipy
