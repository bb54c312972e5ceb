"""Finds where the numbers of a program part from those that 64 bits would give."""
