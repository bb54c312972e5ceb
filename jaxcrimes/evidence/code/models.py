"""Recognises the objects and calls of Flax, Optax and Equinox, without importing any of them."""

from __future__ import annotations

import ast
import enum
import types

import jax

from jaxcrimes.evidence.code.scope import Scope, method_name, unwrapped
from jaxcrimes.source import UNKNOWN

EXAMPLE_OPTIMISERS = "jax.example_libraries.optimizers"


class Job(enum.Enum):
    """What a library's function does with state."""

    APPLY = enum.auto()  # Linen: variables in; with `mutable`, the output and new variables out
    INIT = enum.auto()  # Linen: new variables out
    START = enum.auto()  # an optimiser's first state out
    UPDATE = enum.auto()  # Optax: gradients and state in; updates and the new state out
    STEP = enum.auto()  # parameters, or a whole training state, in and out
    STEP_IN_PLACE = enum.auto()  # NNX: changes the model and the optimiser


# By the start of the defining module's name, and the function's name.
_JOBS = (
    ("flax.linen.module", ("apply",), Job.APPLY),
    ("flax.linen.module", ("init", "init_with_output"), Job.INIT),
    ("flax.training.train_state", ("create",), Job.START),
    ("flax.training.train_state", ("apply_gradients",), Job.STEP),
    ("flax.nnx.training.optimizer", ("Optimizer", "ModelAndOptimizer"), Job.START),
    ("flax.nnx.training.optimizer", ("update",), Job.STEP_IN_PLACE),
    ("optax", ("init", "init_fn"), Job.START),
    ("optax", ("update", "update_fn"), Job.UPDATE),
    ("optax", ("apply_updates",), Job.STEP),
    ("equinox", ("apply_updates",), Job.STEP),
    (EXAMPLE_OPTIMISERS, ("init",), Job.START),
    (EXAMPLE_OPTIMISERS, ("update",), Job.STEP),
)


def is_a(value: object, package: str, *names: str) -> bool:
    """Whether its class, or a base of that, is in the package, under one of `names` if any."""
    return _descends(type(value), package, names)


def _descends(kind: type, package: str, names: tuple[str, ...]) -> bool:
    return any(
        f"{base.__module__}.".startswith(f"{package}.") and (not names or base.__name__ in names)
        for base in kind.__mro__
    )


def is_linen_module(value: object) -> bool:
    return is_a(value, "flax.linen", "Module")


def is_optimiser_state(value: object) -> bool:
    """Optax's states are named tuples, in plain tuples or dicts where optimisers are chained."""
    if type(value) is tuple or type(value) is dict:
        return any(map(is_optimiser_state, value.values() if type(value) is dict else value))
    return is_a(value, "optax") and not is_a(value, "optax", "GradientTransformation")


def holds_arrays(value: object) -> bool:
    return any(isinstance(leaf, jax.Array) for leaf in jax.tree.leaves(value))


def job_of_function(function: object) -> Job | None:
    function = unwrapped(function)
    if not isinstance(function, types.FunctionType | type):
        return None
    module, name = str(function.__module__), function.__name__
    return next((j for m, names, j in _JOBS if module.startswith(m) and name in names), None)


def job_of(call: ast.AST | None, scope: Scope) -> Job | None:
    """Also for a method of an object that is made on the spot, as in `Net().apply(...)`."""
    if not isinstance(call, ast.Call):
        return None
    if (function := scope.value_of(call.func)) is not UNKNOWN:
        return job_of_function(function)
    maker = scope.value_of(getattr(getattr(call.func, "value", None), "func", None))
    if isinstance(maker, type) and _descends(maker, "flax.linen", ("Module",)):
        return {"apply": Job.APPLY, "init": Job.INIT}.get(method_name(call))
    if scope.library_of(call) == "optax":
        return {"update": Job.UPDATE, "init": Job.START}.get(method_name(call))
    return None
