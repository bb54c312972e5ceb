from collections.abc import Iterator

import numpy as np

from jaxcrimes.course import Case


def oracle(signal: np.ndarray, strength: float) -> np.ndarray:
    damping = 1 - strength + strength * np.cos(2 * np.pi * np.fft.fftfreq(len(signal)))
    return np.fft.ifft(np.fft.fft(signal) * damping**3).real


def cases(rng: np.random.Generator, size: int) -> Iterator[Case]:
    yield Case("a light blur", rng.uniform(-5, 5, size).round(1), round(rng.uniform(0.05, 0.3), 2))
    yield Case("a heavy blur", rng.uniform(-5, 5, size).round(1), round(rng.uniform(0.4, 0.9), 2))
