"""The jaxprs that JAX made of the code, and experiments on them."""
