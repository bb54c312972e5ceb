"""Runtime assertions that survive JAX's transformations.

The idea and the API come from `kups.core.assertion` in kUPS.
"""

from jaxcrimes.assertion._assertion import RuntimeAssertion
from jaxcrimes.assertion._fixes import run_with_fixes
from jaxcrimes.assertion._policy import InterpreterPolicy
from jaxcrimes.assertion._site import NO_ARGS, First, Fix, Largest
from jaxcrimes.assertion._statements import check_assertions, runtime_assert
from jaxcrimes.assertion._wrapper import with_runtime_assertions

__all__ = [
    "NO_ARGS",
    "First",
    "Fix",
    "InterpreterPolicy",
    "Largest",
    "RuntimeAssertion",
    "check_assertions",
    "run_with_fixes",
    "runtime_assert",
    "with_runtime_assertions",
]
