from typing import Any


class Case:
    """One input for a kata, as yielded by `cases` in its `spec.py`.

    Args:
        name: What is special about the input, such as "an empty episode". Feedback shows it.
        *args: The function's arguments: numbers, NumPy arrays, or tuples, lists and dicts of them.
        smooth: False at a kink or a tie, where right answers have different gradients.
        group: The name of its table in `[[groups]]`, in a kata that has any.
    """

    def __init__(self, name: str, *args: Any, smooth: bool = True, group: str = "") -> None:
        self.name = name
        self.args = args
        self.smooth = smooth
        self.group = group
