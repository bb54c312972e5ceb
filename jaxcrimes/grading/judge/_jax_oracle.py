"""Lets a model answer that is written in JAX serve as an oracle."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np

from jaxcrimes._jax_compat.exporting import operations
from jaxcrimes.grading._messages import Skeleton
from jaxcrimes.grading._trees import (
    Leaf,
    Tree,
    as_called,
    canonical,
    flatten,
    is_float,
    leaves_of,
    map_leaves,
    pack,
    unflatten,
    use_named_tuples_of,
)


class JaxOracle:
    """It works in double precision if it can, so that a model answer's own rounding shows up."""

    def __init__(self, model: Callable[..., Tree]) -> None:
        functools.update_wrapper(self, model)
        self._model = model
        self._values = jax.jit(self._call, static_argnums=0)
        self._slopes = jax.jit(self._slopes_of_the_sum, static_argnums=0)
        self._can_be_wide: dict[object, bool] = {}

    def __call__(self, *arguments: Tree) -> Tree:
        return self._run(self._values, arguments)

    def gradient(self, arguments: tuple[Tree, ...]) -> list[np.ndarray]:
        """Of the sum of the float outputs, for each float leaf."""
        return list(self._run(self._slopes, arguments))

    def _call(self, skeleton: Skeleton, *leaves: Leaf) -> Tree:
        variables = self._model.__globals__
        for scope in (*map(vars, filter(inspect.ismodule, variables.values())), variables):
            use_named_tuples_of(scope)
        return self._model(*as_called(unflatten(skeleton, leaves)))

    def _slopes_of_the_sum(self, skeleton: Skeleton, *leaves: Leaf) -> tuple[Leaf, ...]:
        def total(*leaves: Leaf) -> Leaf:
            outputs = map(jnp.asarray, leaves_of(self._call(skeleton, *leaves)))
            return sum((output.sum() for output in outputs if is_float(output)), jnp.zeros(()))

        return jax.grad(total, [at for at, leaf in enumerate(leaves) if is_float(leaf)])(*leaves)

    def _run(self, compiled: Callable[..., Tree], arguments: tuple[Tree, ...]) -> Tree:
        skeleton, narrow = flatten(map_leaves(canonical, arguments))
        wide = [x.astype(np.float64) if x.dtype == np.float32 else x for x in narrow]
        function, form = functools.partial(compiled, skeleton), (compiled, pack(arguments, False))
        if form not in self._can_be_wide:
            self._can_be_wide[form] = _means_the_same_when_wide(function, wide)
        with jax.enable_x64(is_wide := self._can_be_wide[form]):
            result = map_leaves(np.asarray, function(*(wide if is_wide else narrow)))
        return map_leaves(canonical, result)


def _means_the_same_when_wide(function: Callable[..., Tree], leaves: list[Leaf]) -> bool:
    """Not if it spells out a narrow dtype where types must agree, or if it draws random numbers."""
    with jax.enable_x64(True):
        try:
            jaxpr = jax.make_jaxpr(function)(*leaves)
        except Exception:  # A real mistake is raised again in single precision.
            return False
    dtypes = (getattr(x.aval, "dtype", bool) for _, step in operations(jaxpr) for x in step.invars)
    return not any(jax.dtypes.issubdtype(dtype, jax.dtypes.prng_key) for dtype in dtypes)
