"""Crime 6: a traced value is turned into a Python number."""
