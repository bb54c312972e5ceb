import math
from collections.abc import Iterator

import numpy as np

from jaxcrimes.course import Case


def judge_draws(draws: np.ndarray, usual_rain: np.ndarray) -> str | None:
    if not (draws >= 0).all():
        return "some rain is negative or NaN"
    if (draws == draws[0]).all():
        return "every season is the same, so the randomness does not come from the key"
    wet, amounts = draws > 0, draws / usual_rain
    was_wet = np.pad(wet[:, :-1], ((0, 0), (1, 0)))
    # An exponential amount is above its mean with a chance of 1 / e.
    heavy, both_wet = amounts > 1, wet & was_wet
    events = [
        ("the first day is wet", wet[:, 0], 0.2),
        ("a day after a dry one is wet", wet[~was_wet], 0.2),
        ("a day after a wet one is wet", wet[was_wet], 0.7),
        ("a wet day has over twice its usual rain", amounts[wet] > 2, math.exp(-2)),
        *(
            (f"day {day}, if wet, has over its usual rain", heavy[wet[:, day], day], 1 / math.e)
            for day in range(len(usual_rain))
        ),
        (
            "heavy rain follows heavy rain on a wet day",
            heavy[both_wet & np.roll(heavy, 1, axis=1)],
            1 / math.e,
        ),
    ]
    for name, happened, chance in events:
        # Chance never reaches 7 standard deviations.
        limit = 7 * math.sqrt(chance * (1 - chance) * len(happened))
        if abs(happened.sum() - chance * len(happened)) > limit:
            return f"{name} {happened.mean():.0%} of the time, in place of {chance:.0%}"
    return None


def oracle(key: np.ndarray, usual_rain: np.ndarray) -> np.ndarray:
    return usual_rain


def cases(rng: np.random.Generator, size: int) -> Iterator[Case]:
    key = rng.integers(2**32, size=2, dtype=np.uint32)
    yield Case("a season", key, (rng.permutation(np.geomspace(2, 20, size))).round(1))
