"""Crime 16: two structures that must match do not, or a class flattens or rebuilds wrongly."""
