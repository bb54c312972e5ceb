"""Crime 20: a value has the wrong dtype for its use, or does not fit in the one that it has."""
