"""The two halves of the check `helpers`, and the inputs that they use.

A helper's contract is prose, so it is tried only on inputs that are known to be within it. They
come from the first of these that has any: the spec, the starter, and the answer itself.
"""

from jaxcrimes.grading.helper_trials._calling import call_helpers
from jaxcrimes.grading.helper_trials._inputs import inputs_from_spec
from jaxcrimes.grading.helper_trials._judging import broken_contracts, record_inputs

__all__ = ["broken_contracts", "call_helpers", "inputs_from_spec", "record_inputs"]
