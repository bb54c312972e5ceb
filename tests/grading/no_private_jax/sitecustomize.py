"""On a Python's path, this makes every import of `jax._src` by jaxcrimes fail."""

import builtins
import importlib
import sys


def guarded(load):
    def checked(name, *args, **kwargs):
        caller = sys._getframe().f_back
        importer = caller.f_globals.get("__name__", "") if caller else ""
        if importer.startswith("jaxcrimes") and name.startswith("jax._src"):
            raise ImportError("jax._src is gone")
        return load(name, *args, **kwargs)

    # Or the grader would take it for part of the answer, and follow every import that JAX makes.
    checked.__code__ = checked.__code__.replace(co_filename="<import guard>")
    return checked


builtins.__import__ = guarded(builtins.__import__)
importlib.import_module = guarded(importlib.import_module)
