"""Hears a running program, and decides which of its calls the observers look into."""
