# The first thrust comes round to the end.
# Fails: values

import jax
import jax.numpy as jnp
from jax import Array, lax

QUAY = 0.0
CONTROL_PERIOD = 1.0
WATER_DRAG = 0.2
FULL_THRUST = 1.0
CRASH_PRICE = 5.0
FUEL_PRICE = 0.1
BLEND_TEMPERATURE = 2.0


def sail(boat: Array, thrust: Array) -> Array:
    position, speed = boat
    speed = speed + CONTROL_PERIOD * (thrust - WATER_DRAG * speed)
    return jnp.stack([position + CONTROL_PERIOD * speed, speed])


def berthing_cost(boat: Array, thrust: Array) -> Array:
    position, speed = boat
    overshoot = jnp.maximum(position - QUAY, 0.0)
    approach = (position - QUAY) ** 2 + speed**2
    return approach + CRASH_PRICE * overshoot + FUEL_PRICE * thrust**2


def costs_of_plans(boat: Array, plans: Array) -> Array:
    def tick(state: tuple[Array, Array], thrusts: Array) -> tuple[tuple[Array, Array], None]:
        boats, costs = state
        boats = jax.vmap(sail)(boats, thrusts)
        return (boats, costs + jax.vmap(berthing_cost)(boats, thrusts)), None

    boats = jnp.tile(boat, (len(plans), 1))
    costs = jnp.zeros(len(plans))
    (_, costs), _ = lax.scan(tick, (boats, costs), plans.T)
    return costs


def blend_plans(plans: Array, costs: Array) -> Array:
    weights = jax.nn.softmax(-costs / BLEND_TEMPERATURE)
    return weights @ plans


def shift_plan(plan: Array) -> Array:
    return jnp.roll(plan, -1)


def steer_ferry(boat: Array, plan: Array, variations: Array) -> tuple[Array, Array]:
    plans = jnp.clip(plan + variations, -FULL_THRUST, FULL_THRUST)
    blended = blend_plans(plans, costs_of_plans(boat, plans))
    return blended[0], shift_plan(blended)
