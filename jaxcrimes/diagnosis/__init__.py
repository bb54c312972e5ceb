"""An exception, a function or a block of code in, `Finding`s out.

`observers/` record what a program did and judge nothing. `rules/` judges those records, with one
file for each crime.
"""

from jaxcrimes.diagnosis._call_watch import CallWatch
from jaxcrimes.diagnosis._diagnose import diagnose, examine_call, examine_keys
from jaxcrimes.diagnosis._investigation import Investigation
from jaxcrimes.diagnosis._judging import Judge
from jaxcrimes.diagnosis._known_faults import examine_gradient, examine_result
from jaxcrimes.diagnosis.rule import load_rules
from jaxcrimes.evidence.errors.failure import failing_span

# Now, so that no fork of this process has to.
load_rules()

__all__ = [
    "CallWatch",
    "Investigation",
    "Judge",
    "diagnose",
    "examine_call",
    "examine_gradient",
    "examine_keys",
    "examine_result",
    "failing_span",
]
