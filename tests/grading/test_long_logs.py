"""`explain` finds the error in a long log, and matches its patterns against little of it."""

import pytest

from jaxcrimes.crimes import look_up, shortened

STEPS = "step 1000 loss 0.2500 accuracy 0.9100\n" * 20_000
ERROR = "jax.errors.TracerBoolConversionError: Attempted boolean conversion of traced array\n"
OTHERS = "".join(f"ValueError: bad row {row}\n" for row in range(9_000))


@pytest.mark.parametrize(
    "log",
    [STEPS + ERROR, ERROR + STEPS, STEPS + ERROR + OTHERS, ERROR * 9_000, "x" * 10**6 + ERROR],
    ids=["last", "first", "among others", "repeated", "one line"],
)
def test_the_error_is_found_wherever_it_is(log):
    assert len(shortened(log)) < 50_000
    assert look_up(shortened(log))[0].slug == "branching"
