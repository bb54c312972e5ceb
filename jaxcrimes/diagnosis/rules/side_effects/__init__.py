"""Crime 1: traced code reaches outside itself, or a tracer outlives its trace."""
