"""Crime 21: the forward pass makes a NaN from finite numbers, and it reaches a result."""
