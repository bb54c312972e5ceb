"""`RuntimeAssertion`: the outcome of an assertion, its report and its fix."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Generic

import jax
import jax.numpy as jnp
import numpy as np

from jaxcrimes.assertion._message import fill, is_key
from jaxcrimes.assertion._processes import gathered
from jaxcrimes.assertion._records import Level, Record, lane_levels
from jaxcrimes.assertion._site import NO_ARGS, Fix, FixArgs, Location, NoArgs, State
from jaxcrimes.assertion._worst_failure import worst_lane

# An index into the leading axes that `vmap` and `shard_map` add.
Lane = tuple[int, ...]


@dataclass(frozen=True)
class _Origin:
    """Where an assertion was made, and what the axes of its arrays mean."""

    location: Location | None = None
    levels: tuple[Level, ...] = ()
    # The predicate's rank when it left the wrapper. Further axes come from a vmap outside.
    rank: int | None = None
    # As in `Site`.
    numbers: tuple[tuple[int, float], ...] = ()
    largest: frozenset[int] = frozenset()
    worst: tuple[int, ...] = ()


@dataclass(unsafe_hash=True, slots=True)
class _Static:
    """The part that is not an array, comparable even when `static_info` is unhashable."""

    message: str
    exception_type: type[Exception]
    origin: _Origin
    has_fix_args: bool
    fix_fn: Fix[Any, Any] | None = field(hash=False)
    static_info: _Info = field(hash=False)
    # The attributes of an assertion that is made from this, before its arrays are filled in.
    attributes: dict[str, Any] = field(compare=False, repr=False, init=False)

    def __post_init__(self) -> None:
        self.attributes = {
            "message": self.message,
            "exception_type": self.exception_type,
            "static_info": self.static_info.items,
            "fix_fn": self.fix_fn,
            "fix_args": NO_ARGS,
            "_origin": self.origin,
            "_static": self,
        }


@dataclass(eq=False, slots=True)
class _Info:
    items: dict[str, Any]

    def __eq__(self, other: object) -> bool:
        try:
            return isinstance(other, _Info) and self.items == other.items
        except (TypeError, ValueError):  # Distinct arrays have no single truth value.
            return False


@jax.tree_util.register_pytree_with_keys_class
@dataclass(frozen=True, eq=False)
class RuntimeAssertion(Generic[State, FixArgs]):
    """The outcome of one `runtime_assert`. It is a pytree, so it can leave `jit` and `vmap`.

    In a loop, `fmt_args` are those of the first iteration that failed, and `fix_args` those of
    the worst. Under `vmap` and `shard_map` the arrays have a leading axis for each; `str` and
    `check` use the lane that plain Python loops would have reached first, and `fix` the worst.
    The methods need concrete values, so call them outside `jit`. If the arrays span several
    processes, each of them must call `failed` or `check`.

    Attributes:
        predicate: A boolean array, true where the assertion passed or never ran.
        message: The message, with its placeholders not filled in.
        fmt_args: The values of the placeholders.
        exception_type: What `check` raises.
        static_info: The Python data given to `runtime_assert`.
        fix_fn: The function that `fix` calls, or None.
        fix_args: Its second argument, or `NO_ARGS`.
    """

    predicate: jax.Array
    message: str = ""
    fmt_args: dict[str, Any] = field(default_factory=dict)
    exception_type: type[Exception] = AssertionError
    static_info: dict[str, Any] = field(default_factory=dict)
    fix_fn: Fix[State, FixArgs] | None = None
    fix_args: FixArgs | NoArgs = NO_ARGS
    _iterations: tuple[jax.Array, ...] = field(default=(), repr=False, kw_only=True)
    _origin: _Origin = field(default=_Origin(), repr=False, kw_only=True)

    def valid(self) -> bool:
        """Whether the predicate held everywhere."""
        predicate = self._concrete_predicate()
        if predicate.all() if predicate.ndim else predicate:
            return True
        _ = self._whole  # While every process is here, so that one alone can print the failure.
        return False

    def failed(self) -> bool:
        """Whether the predicate was false anywhere."""
        return not self.valid()

    @property
    def exception(self) -> Exception:
        """The exception that `check` raises on failure."""
        return self.exception_type(str(self))

    def check(self) -> None:
        """Raise `exception` if the assertion failed."""
        if self.failed():
            raise self.exception

    def fix(self, state: State) -> State:
        """Return ``fix_fn(state, fix_args)``, with the `fix_args` of the worst failure.

        `First` and `Largest` choose other values.

        Raises:
            NotImplementedError: There is no `fix_fn`. Its cause is `exception`.
            AssertionError: There is a `fix_fn` but no `fix_args`.
        """
        if self.fix_fn is None:
            raise NotImplementedError(
                f"This assertion has no fix_fn, so it cannot be fixed: {self}"
            ) from self.exception
        if self.fix_args is NO_ARGS:
            raise AssertionError(
                "This assertion has a fix_fn but no fix_args. Pass fix_args to runtime_assert, "
                f"or fix_args=None if the fix needs none: {self}"
            )
        payload, lanes = self._whole[:2], len(lane_levels(self._levels()))
        if not lanes:
            return self.fix_fn(state, self._reported(payload, (), lambda leaf, lane: leaf)[1])
        leaves, predicate = jax.tree.leaves(payload), self._concrete_predicate()
        passed = np.asarray(predicate.all(axis=tuple(range(lanes, predicate.ndim))))
        numbers = [_host(leaves[i]) for i in self._origin.worst if not is_key(leaves[i])]
        lane = worst_lane(numbers, passed) or self._first_failure()[0]
        return self.fix_fn(state, self._reported(payload, lane, _device_lane)[1])

    def __str__(self) -> str:
        """The filled-in message, then the line, the iteration and the batch index."""
        place = [] if self._origin.location is None else [f"at {self._origin.location}"]
        text = self.message
        if not any(isinstance(leaf, jax.core.Tracer) for leaf in jax.tree.leaves(self)):
            lane, position = self._first_failure()
            if self._concrete_predicate().size:
                values = self._reported(self._whole[0], lane, _host_lane)
                text = fill(self.message, values, self.static_info)
            if self.failed():
                text = text or "Runtime assertion failed"
                place += position + _describe_elements(self._concrete_predicate()[lane])
        return f"{text}\n  {', '.join(place)}" if place else text

    def _concrete_predicate(self) -> np.ndarray:
        if isinstance(self.predicate, jax.core.Tracer):
            raise TypeError(
                "This assertion is still being traced, so its outcome is not known yet. Return "
                "it from the jitted or vmapped function and inspect it outside, or use "
                "check_assertions() for a traced answer."
            )
        return self._read_predicate

    @functools.cached_property
    def _read_predicate(self) -> np.ndarray:
        return np.asarray(gathered(self.predicate))

    @functools.cached_property
    def _whole(self) -> tuple[Any, Any, tuple[jax.Array, ...]]:
        """`fmt_args`, `fix_args` and the iterations, with the parts that other processes hold."""
        return jax.tree.map(gathered, (self.fmt_args, self.fix_args, self._iterations))

    def _reported(self, payload: Any, lane: Lane, pick: Callable[[Any, Lane], Any]) -> Any:
        """The values of one lane, which `pick(leaf, lane)` takes from a leaf."""
        leaves, tree = jax.tree.flatten(payload)
        exact = dict(self._origin.numbers)  # Python numbers that no array could hold

        def reported(index: int, leaf: Any) -> Any:
            if index in exact:
                return exact[index]
            if index in self._origin.largest and lane:
                return pick(_host(leaf).max(axis=tuple(range(len(lane)))), ())
            return pick(leaf, lane)

        return jax.tree.unflatten(tree, itertools.starmap(reported, enumerate(leaves)))

    def _levels(self) -> tuple[Level, ...]:
        rank = self._origin.rank
        added = 0 if rank is None else np.ndim(self.predicate) - rank
        return (Level.BATCH,) * added + self._origin.levels

    def _first_failure(self) -> tuple[Lane, list[str]]:
        """The first lane to fail (lane 0 if none did), and where it was, outermost first."""
        levels = self._levels()
        predicate = self._concrete_predicate()
        lane_rank = len(lane_levels(levels))
        lanes = np.argwhere(~predicate.all(axis=tuple(range(lane_rank, predicate.ndim))))
        if not len(lanes) or not levels:
            return (0,) * lane_rank, []
        axes, loops = iter(lanes.T), iter(self._whole[2])
        columns = [
            np.asarray(next(loops))[tuple(lanes.T)] if level is Level.LOOP else next(axes)
            for level in levels
        ]
        positions = np.stack([np.reshape(column, -1) for column in columns])
        first = np.lexsort(positions[::-1])[0]
        pairs = zip(levels, positions[:, first], strict=True)
        return tuple(map(int, lanes[first])), [f"{level.value} {index}" for level, index in pairs]

    @functools.cached_property
    def _static(self) -> _Static:
        return _Static(
            self.message,
            self.exception_type,
            self._origin,
            self.fix_args is not NO_ARGS,
            self.fix_fn,
            _Info(self.static_info),
        )

    def tree_flatten(self) -> tuple[tuple[Any, ...], _Static]:
        """:meta private:"""
        fix_args = None if self.fix_args is NO_ARGS else self.fix_args
        return (self.predicate, self.fmt_args, fix_args, self._iterations), self._static

    def tree_flatten_with_keys(self) -> tuple[list[tuple[object, Any]], _Static]:
        """:meta private:"""
        children, static = self.tree_flatten()
        names = ("predicate", "fmt_args", "fix_args", "_iterations")
        return list(zip(map(jax.tree_util.GetAttrKey, names), children, strict=True)), static

    @classmethod
    def tree_unflatten(cls, static: _Static, children: Any) -> RuntimeAssertion[Any, Any]:
        """:meta private:"""
        # This runs on every call of a jitted function, and a frozen `__init__` is slow.
        assertion = object.__new__(cls)
        own = assertion.__dict__
        own |= static.attributes
        own["predicate"], own["fmt_args"], fix_args, own["_iterations"] = children
        if static.has_fix_args:
            own["fix_args"] = fix_args
        return assertion


def from_record(record: Record) -> RuntimeAssertion[Any, Any]:
    record, site = record.finished(), record.site
    pairs = zip(record.values, site.key_kinds, strict=True)
    fmt_args, *fix_args = site.tree.unflatten([_restore_key(*pair) for pair in pairs])
    return RuntimeAssertion(
        record.predicate,
        site.message,
        fmt_args,
        site.exception_type,
        site.static_info,
        site.fix_fn,
        fix_args[0] if fix_args else NO_ARGS,
        _iterations=record.iterations,
        _origin=_Origin(
            site.location,
            record.levels,
            record.predicate.ndim,
            site.numbers,
            site.largest,
            site.worst,
        ),
    )


def fix_sees_one_failure_of_many(assertion: RuntimeAssertion[Any, Any]) -> bool:
    """Whether it is in a loop or a batch, and none of its `fix_args` is marked as `Largest`."""
    first_of_fix = len(jax.tree.leaves(assertion.fmt_args))
    marked = any(index >= first_of_fix for index in assertion._origin.largest)
    return bool(assertion._levels()) and not marked


def _restore_key(bits: jax.Array, kind: Any) -> jax.Array:
    return bits if kind is None else jax.random.wrap_key_data(bits, impl=kind)


def _host(leaf: jax.Array) -> np.ndarray:
    return np.asarray(jax.random.key_data(leaf) if is_key(leaf) else leaf)


def _host_lane(leaf: jax.Array, lane: Lane) -> np.ndarray:
    return np.asarray(_host(leaf)[lane])


def _device_lane(leaf: jax.Array, lane: Lane) -> jax.Array:
    # By way of the host, because an explicitly sharded axis cannot be indexed.
    kind = jax.random.key_impl(leaf) if is_key(leaf) else None
    return _restore_key(jnp.asarray(_host(leaf)[lane]), kind)


def _describe_elements(predicate: np.ndarray) -> list[str]:
    if not np.ndim(predicate):
        return []
    false = np.argwhere(~predicate)
    return [f"false for {len(false)} of {predicate.size} elements, first at {false[0].tolist()}"]
