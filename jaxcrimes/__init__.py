"""Learn to stop fighting JAX's tracer. Importing this package does not import JAX."""
