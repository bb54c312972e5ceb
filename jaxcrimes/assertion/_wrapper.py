"""`with_runtime_assertions`: running a function and returning its assertions."""

from __future__ import annotations

import enum
import functools
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from jax.sharding import PartitionSpec

# Importing these registers their rules.
from jaxcrimes.assertion import _control_flow, _custom_derivatives, _shard_map  # noqa: F401
from jaxcrimes.assertion._assertion import RuntimeAssertion, from_record
from jaxcrimes.assertion._collector import Collector, Scope
from jaxcrimes.assertion._hooks import install_hooks
from jaxcrimes.assertion._policy import InterpreterPolicy, active_layout, active_policy, as_policy

P = ParamSpec("P")
R = TypeVar("R")
_MARK = "_returns_runtime_assertions"


def with_runtime_assertions(
    fn: Callable[P, R],
    policy: InterpreterPolicy | enum.Enum = InterpreterPolicy.RAISE,
    context_sharding: PartitionSpec | None = None,
) -> Callable[P, tuple[R, tuple[RuntimeAssertion[Any, Any], ...]]]:
    """Make a function return its assertions beside its result.

    The wrapper does not trace `fn` itself, so any argument and any Python control flow that
    worked before still works. For speed, put `jax.jit` outside it.

    Args:
        fn: A function that calls `runtime_assert`, at any depth.
        policy: What to do about an assertion that cannot be collected. A member of another
            library's enum stands for the `InterpreterPolicy` of the same name.
        context_sharding: Assertions made inside a `shard_map` get a leading axis with one entry
            for each shard. The first entry of this spec lays that axis out over the mesh, and
            ``PartitionSpec()`` replicates it. By default each entry stays on its own device.

    Returns:
        A function that returns ``(result, assertions)``, the assertions in program order,
        passed and failed alike. **A failure raises nothing** until you call
        `RuntimeAssertion.check`.
    """
    if not callable(fn):
        raise TypeError(f"with_runtime_assertions needs a function, not {fn!r}.")
    policy = as_policy(policy)
    if not isinstance(context_sharding, PartitionSpec | None):
        raise TypeError(
            f"context_sharding must be a jax.sharding.PartitionSpec or None, "
            f"not {context_sharding!r}."
        )

    # Not `__dict__`: a jitted function's `lower` and `trace` would bypass the wrapper.
    @functools.wraps(fn, updated=())
    def wrapped(
        *args: P.args, **kwargs: P.kwargs
    ) -> tuple[R, tuple[RuntimeAssertion[Any, Any], ...]]:
        install_hooks()
        with active_policy(policy), active_layout(context_sharding):
            collector = Collector(Scope())
            result = collector.run(fn, *args, **kwargs)
        return result, tuple(map(from_record, collector.records))

    setattr(wrapped, _MARK, True)
    return wrapped


def is_wrapped(fn: Callable[..., Any]) -> bool:
    """True of a wrapper, and of a decorator around one that copies attributes, as jit does."""
    return getattr(fn, _MARK, False) is True
