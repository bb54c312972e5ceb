"""What becomes of a NaN once it has left JAX, where no operation on it is heard.

`stack` is where an array that holds the NaN came out of JAX.
"""

from __future__ import annotations

import ast

from jaxcrimes.evidence.code.scope import method_name
from jaxcrimes.evidence.code.stacks import Stack
from jaxcrimes.evidence.code.syntax import statement_path
from jaxcrimes.evidence.code.uses import Use, uses_of

_HOST_LIBRARIES = ("numpy", "matplotlib", "pandas", "scipy")
_TESTS = ("isnan", "isfinite", "isna", "notna")
_CLEANING = ("masked_invalid", "dropna", "fillna")
_REACTIONS = (ast.Assign, ast.AugAssign, ast.Continue, ast.Return)


def goes_to_numpy(stack: Stack) -> bool:
    """NumPy reads an array's memory directly, so that only the code shows it."""
    return any(use.library in _HOST_LIBRARIES for use in uses_of(stack) if not use.steps)


def is_printed(stack: Stack) -> bool:
    return any(use.called == "print" or use.library == "logging" for use in uses_of(stack))


def is_handled_in_python(stack: Stack, was_shown: bool) -> bool:
    """Whether this very NaN is left out, replaced, or makes Python take another way.

    One that was converted and not shown may come back into JAX, and be dealt with there.
    """
    for use in uses_of(stack):
        is_unheard = not was_shown or use.library != "jax"
        if is_unheard and (use.called.startswith("nan") or use.called in _CLEANING):
            return True
        if use.called in _TESTS:
            if _is_asserted(use):
                return True
            of_test = uses_of((use.span, *use.callers))
            if any(_decides(each) or (is_unheard and _is_mask(each)) for each in of_test):
                return True
    return False


def _is_asserted(test: Use) -> bool:
    """Whether the program asserts that the NaN is there, as a test of an edge case does."""
    path = statement_path(test.span)
    negations = sum(isinstance(getattr(node, "op", None), ast.Not | ast.Invert) for node in path)
    is_for_nan = (negations + (test.called in ("isfinite", "notna"))) % 2 == 0
    is_compared = any(isinstance(node, ast.Compare) for node in path)
    return bool(path) and isinstance(path[-1], ast.Assert) and is_for_nan and not is_compared


def _decides(test: Use) -> bool:
    """Whether Python takes another way by it, and does more there than complain."""
    if not isinstance(test.node, ast.If):
        return isinstance(test.node, ast.IfExp | ast.comprehension | ast.While)
    parts = list(ast.walk(test.node))
    reacts = any(isinstance(p, _REACTIONS) or method_name(p) == "append" for p in parts)
    return reacts and not any(isinstance(part, ast.Raise) for part in parts)


def _is_mask(test: Use) -> bool:
    """As against a count or a check, by which someone looks for the bug."""
    return getattr(test.node, "slice", None) is test.operand or test.called == "where"
