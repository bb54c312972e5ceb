"""The two results that a loop or a conditional found to differ in shape or in dtype."""

from __future__ import annotations

from dataclasses import dataclass

from jaxcrimes._jax_compat.messages import Shape, shapes
from jaxcrimes._jax_compat.refused_calls import refused_call
from jaxcrimes.evidence.code.arguments import loop_of
from jaxcrimes.evidence.code.containers import Path
from jaxcrimes.evidence.code.expressions import Expression
from jaxcrimes.evidence.code.wrappers import Callee, callee_of
from jaxcrimes.evidence.errors.failed_frame import FailedFrame


@dataclass(frozen=True)
class Side:
    """One of two values that must have the same type.

    Attributes:
        owner: The body's name for its carry, or a branch's role.
        part: The way to the part that differs, as code, such as `[0].bias`.
        whole: The code that gives the first carry or the function's result, if that is known.
        path: The keys from `whole` to that part.
    """

    owner: str
    part: str
    shape: Shape
    dtype: str
    whole: Expression | None
    path: Path

    @property
    def made(self) -> Expression | None:
        return self.whole.made(self.path) if self.whole else None


def loop_parts(failed: FailedFrame) -> tuple[Expression | None, Callee]:
    """The code for a refused loop's first carry, and its body."""
    loop = loop_of(failed.user_call)
    (body,) = _functions(failed, [loop.body if loop else Callee("")])[:1]
    return loop.first.expression if loop else None, body


def branch_functions(failed: FailedFrame) -> list[Callee]:
    """The branches of a refused `cond`, the true one first, or of a `switch`."""
    call = failed.user_call
    given = {each.parameter: each.expression for each in call.arguments} if call else {}
    written = [given.get("true_fun"), given.get("false_fun")]
    if (listed := given.get("branches")) and isinstance(
        found := listed.known().value, tuple | list
    ):
        written = [listed.made((at,)) for at in range(len(found))]
    return _functions(failed, [callee_of(each) if each else Callee("") for each in written])


def _functions(failed: FailedFrame, written: list[Callee]) -> list[Callee]:
    """Where the user's line does not show them all, JAX's frames may."""
    if all(each.syntax for each in written):
        return written
    return list(map(Callee.of_function, refused_call(failed.inner_frames).functions)) or written


def carry_sides(failed: FailedFrame) -> tuple[Side, Side] | None:
    """The part of the carry that differs, as it starts and as the body returns it."""
    if (said := failed.read(shapes.CARRY)) is None or not said.dtype:
        return None
    first, body = loop_parts(failed)
    root, (text, path) = said.root, said.path
    result_path = (0, *path) if said.is_scan else path
    if root == "loop_carry":  # `fori_loop` puts its counter before the user's carry.
        text, path = text.partition("]")[2], path[1:]
        root, result_path = body.parameter_at(1), path
    root = root or "carry"
    return (
        Side(root, text, said.shape, said.dtype, first, path),
        Side(root, text, said.other_shape, said.other_dtype, body.result, result_path),
    )


def branch_sides(failed: FailedFrame) -> tuple[Side, Side] | None:
    """The part of the result that differs, from the first branch and from the other."""
    if (said := failed.read(shapes.BRANCHES)) is None or not said.dtype:
        return None
    functions = dict(enumerate(branch_functions(failed)))

    def side(at: int, shape: Shape, dtype: str) -> Side:
        role = f"branch {at}" if said.other else f"the {'false' if at else 'true'} branch"
        result = functions[at].result if at in functions else None
        return Side(role, said.path.text, shape, dtype, result, said.path.keys)

    return side(0, said.shape, said.dtype), side(
        said.other or 1, said.other_shape, said.other_dtype
    )
