"""Crime 16: two structures that must match do not, or a class flattens or rebuilds wrongly."""

from jaxcrimes.diagnosis.rule import Rule
from jaxcrimes.diagnosis.rules.pytrees import classes, structures

globals().update(
    (name, item)
    for module in (classes, structures)
    for name, item in vars(module).items()
    if isinstance(item, Rule)
)
