from collections.abc import Iterator

import numpy as np

from jaxcrimes.course import Case


def oracle(feedback: float, samples: np.ndarray, limit: float) -> float:
    return sum(sample * feedback**age for age, sample in enumerate(samples[::-1]))


def gradient(
    slope: float, feedback: float, samples: np.ndarray, limit: float
) -> tuple[float, np.ndarray, float]:
    by_feedback, by_samples = 0.0, np.zeros_like(samples)
    for time in reversed(range(len(samples))):
        by_samples[time] = slope = max(-limit, min(slope, limit))
        by_feedback += slope * oracle(feedback, samples[:time], limit)
        slope *= feedback
    return by_feedback, by_samples, 0.0


def cases(rng: np.random.Generator, size: int) -> Iterator[Case]:
    def echo(name: str, feedback: float, limit: float) -> Case:
        return Case(name, round(feedback, 1), rng.uniform(-2, 2, size).round(1), round(limit, 1))

    yield echo("a growing echo", rng.uniform(2.5, 3), rng.uniform(2, 3))
    yield echo("an echo that flips its sign", rng.uniform(-3, -2), rng.uniform(0.2, 0.4))
    yield echo("a fading echo", rng.uniform(0.3, 0.9), rng.uniform(3, 9))
