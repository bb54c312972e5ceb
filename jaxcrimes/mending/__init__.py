"""Edits to the user's source, each of which has been tried.

`proposals/` writes edits and tries none. `trials/` repeats a failing call with them, and touches
no file. `patches` turns them into diffs and files, and `rounds` mends a whole program. This module
imports none of them, since a program must be the first to import JAX.
"""
