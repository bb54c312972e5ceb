"""Repeats a failing call with edits in place, and leaves the process as it found it."""
