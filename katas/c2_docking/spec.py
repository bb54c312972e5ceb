from collections.abc import Iterator

import numpy as np

from jaxcrimes.course import Case


def cost_of(position: float, speed: float, thrusts: np.ndarray) -> float:
    cost = 0.0
    for thrust in thrusts:
        speed = 0.8 * speed + thrust
        position += speed
        cost += position**2 + speed**2 + 0.1 * thrust**2 + (5 * position if position > 0 else 0)
    return cost


def oracle(boat: np.ndarray, plan: np.ndarray, variations: np.ndarray) -> tuple[float, np.ndarray]:
    plans = (plan + variations).clip(-1, 1)
    costs = np.array([cost_of(*boat, thrusts) for thrusts in plans])
    blend = np.average(plans, axis=0, weights=np.exp((costs.min() - costs) / 2))
    return blend[0], np.append(blend[1:], blend[-1])


def cases(rng: np.random.Generator, size: int) -> Iterator[Case]:
    def approach(name: str, nearest: float, farthest: float, thrust: float) -> Case:
        boat = np.array([rng.uniform(farthest, nearest), rng.uniform(0, 0.5)]).round(1)
        plan = (thrust + rng.uniform(-0.2, 0.2, size)).round(2)
        return Case(name, boat, plan, rng.uniform(-0.3, 0.3, (5, size)).round(2))

    yield approach("a ferry near the quay", -0.5, -2, 0)
    yield approach("a ferry that has overshot", 2, 0.5, -0.3)
    yield approach("a ferry far out, at full thrust", -13, -15, 0.9)
