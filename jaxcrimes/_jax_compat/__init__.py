"""Every private or version-dependent use of JAX, one module for each purpose."""
