import math
from collections.abc import Iterator

import numpy as np

from jaxcrimes.course import Case


def path_of(angle: float, speed: float, plan: np.ndarray, drag: float) -> tuple[list[float], float]:
    """The angles, and how near a step came to ending exactly on the wall."""
    angles, margin = [], math.inf
    for torque in plan:
        speed = speed * (1 - drag / 10) + (torque - math.sin(angle)) / 10
        reach = angle + speed / 10
        angle, speed = (reach, speed) if reach <= 1 else (1.0, -speed / 2)
        angles.append(angle)
        margin = min(margin, abs(reach - 1))
    return angles, margin


def oracle(starts: np.ndarray, torques: np.ndarray, drag: float) -> np.ndarray:
    return np.array(
        [path_of(*start, plan, drag)[0] for start, plan in zip(starts, torques.T, strict=True)]
    )


def cases(rng: np.random.Generator, size: int) -> Iterator[Case]:
    def batch(name: str, lowest: list[float], highest: list[float]) -> Case:
        drag, starts, plans = round(rng.uniform(0.1, 0.9), 1), [], []
        while len(starts) < size:
            start, plan = (
                rng.uniform(lowest, highest).round(2),
                rng.uniform(-3, 3, size + 1).round(1),
            )
            # Rounding must not decide whether it bounces.
            if path_of(*start, plan, drag)[1] > 1e-4:
                starts.append(start)
                plans.append(plan)
        return Case(name, np.array(starts), np.array(plans).T, drag)

    yield batch("free swings", [-1.5, -2], [0, 1])
    yield batch("swings at the wall", [0.7, 1], [0.95, 3])
