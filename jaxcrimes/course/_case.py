"""How a pack, or a solution file, gives the inputs for a kata."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

_Draw = TypeVar("_Draw")


class Case:
    """One input for a kata, as yielded by `cases` in its `spec.py`.

    Args:
        name: What is special about the input, such as "an empty episode". Feedback shows it.
        *args: The function's arguments: numbers, arrays, or tuples, lists and dicts of them. A
            NamedTuple arrives as the answer's own class of that name.
        smooth: False at a kink or a tie, where right answers have different gradients.
        group: The name of its table in `[[groups]]`, in a kata that has any.
    """

    def __init__(self, name: str, *args: Any, smooth: bool = True, group: str = "") -> None:
        self.name = name
        self.args = args
        self.smooth = smooth
        self.group = group


class Static(int):
    """In a case, a whole number that is passed as it is and never traced, such as a horizon.

    It may depend on the size, and must be the same in all the cases of one size.
    """


def cases(
    function: Callable[..., Any],
    *,
    points: float,
    hidden: bool = False,
    vmap: bool = False,
    grad: bool = False,
    fixed_graph: bool = False,
    sizes: Sequence[int] = (5, 8),
    rtol: float = 1e-4,
    atol: float = 1e-4,
) -> Callable[[_Draw], _Draw]:
    """In a solution file, marks a function that draws a group of inputs for `function`.

    That function takes a NumPy generator and a size. It returns the arguments, or yields several
    tuples of them, or several `Case`s. `jaxcrimes author add` reads the decorator, which does
    nothing when the file is run. The options after `hidden` hold for all of the function's groups.
    """
    return lambda draw: draw


def drawn(group: str, draw: Callable[..., Any], count: int, rng: Any, size: int) -> Iterator[Case]:
    """The cases from a function under `@cases`, for one that takes `count` arguments."""
    result = draw(*(rng, size)[: len(inspect.signature(draw).parameters)])
    is_list = isinstance(result, list) and all(isinstance(x, tuple | Case) for x in result)
    for each in result if is_list or isinstance(result, Iterator) else [result]:
        if not isinstance(each, Case):
            is_spread = isinstance(each, tuple | list) and (count > 1 or len(each) == 1)
            each = Case(group, *(each if is_spread else [each]))
        yield Case(each.name, *each.args, smooth=each.smooth, group=group)
