"""Lets a model answer that is written in JAX serve as an oracle."""

from __future__ import annotations

import functools
from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np

from jaxcrimes._jax_compat.exporting import operations
from jaxcrimes.grading._trees import Leaf, Tree, canonical, flatten, is_float, map_leaves, unflatten

_Compiled = Callable[..., Tree]


class JaxOracle:
    """It works in double precision if it can, so that a model answer's own rounding shows up."""

    def __init__(self, model: Callable[..., Tree]) -> None:
        functools.update_wrapper(self, model)
        self._model, self._values, self._slopes = model, jax.jit(model), jax.jit(self._of_the_sum)
        self._can_be_wide: dict[str, bool] = {}

    def __call__(self, *arguments: Tree) -> Tree:
        return self._run(self._values, arguments)

    def gradient(self, arguments: tuple[Tree, ...]) -> list[np.ndarray]:
        """Of the sum of the float outputs, for each float leaf."""
        return list(self._run(self._slopes, arguments))

    def _of_the_sum(self, *arguments: Tree) -> tuple[Leaf, ...]:
        skeleton, leaves = flatten(arguments)

        def total(*leaves: Leaf) -> Leaf:
            outputs = map(jnp.asarray, flatten(self._model(*unflatten(skeleton, leaves)))[1])
            return sum((output.sum() for output in outputs if is_float(output)), jnp.zeros(()))

        return jax.grad(total, [at for at, leaf in enumerate(leaves) if is_float(leaf)])(*leaves)

    def _run(self, function: _Compiled, arguments: tuple[Tree, ...]) -> Tree:
        narrow = map_leaves(canonical, arguments)
        wide = map_leaves(lambda x: x.astype(np.float64) if x.dtype == np.float32 else x, narrow)
        form = repr((id(function), [(x.shape, x.dtype) for x in flatten(narrow)[1]]))
        if form not in self._can_be_wide:
            self._can_be_wide[form] = _means_the_same_when_wide(function, wide)
        with jax.enable_x64(is_wide := self._can_be_wide[form]):
            result = map_leaves(np.asarray, function(*(wide if is_wide else narrow)))
        return map_leaves(canonical, result)


def _means_the_same_when_wide(function: _Compiled, arguments: tuple[Tree, ...]) -> bool:
    """Not if it spells out a narrow dtype where types must agree, or if it draws random numbers."""
    with jax.enable_x64(True):
        try:
            jaxpr = jax.make_jaxpr(function)(*arguments)
        except Exception:  # A real mistake is raised again in single precision.
            return False
    dtypes = (getattr(x.aval, "dtype", bool) for _, step in operations(jaxpr) for x in step.invars)
    return not any(jax.dtypes.issubdtype(dtype, jax.dtypes.prng_key) for dtype in dtypes)
