import itertools
from collections.abc import Iterator

import numpy as np

from jaxcrimes.course import Case


def oracle(layers: dict[str, np.ndarray], audio: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    peaks = []
    rows = zip(layers["now"], layers["past"], layers["bias"], itertools.cycle((1, 2, 4)))
    for now, past, bias, reach in rows:
        earlier = np.concatenate([audio[-reach:], audio[:-reach]])
        audio = audio + np.tanh(now * audio + past * earlier + bias)
        peaks.append(max(abs(audio)))
    return audio, np.array(peaks)


def cases(rng: np.random.Generator, size: int) -> Iterator[Case]:
    layers = {name: rng.uniform(-0.3, 0.3, size).round(2) for name in ("now", "past", "bias")}
    for name, sign in (("a click", 1), ("a click downwards", -1)):
        # One sample stands out, so that no two tie for the peak.
        audio = rng.permutation([sign * rng.uniform(8, 9), *rng.uniform(-1, 1, 5)]).round(1)
        yield Case(name, layers, audio)
